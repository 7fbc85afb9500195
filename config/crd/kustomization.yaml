apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - bases/scanner-operator.io_scannerclasses.yaml
  - bases/scanner-operator.io_scannerinstances.yaml
  - bases/scanner-operator.io_scannernetworksets.yaml
