apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - role.yaml
  - election_role.yaml
  - view_role.yaml
  - edit_role.yaml
  - binding.yaml
