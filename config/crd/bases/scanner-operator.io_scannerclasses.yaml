---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: scannerclasses.scanner-operator.io
spec:
  group: scanner-operator.io
  names:
    kind: ScannerClass
    listKind: ScannerClassList
    plural: scannerclasses
    shortNames:
    - scanclass
    singular: scannerclass
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.default
      name: Default
      type: boolean
    - jsonPath: .spec.allowedNamespaces.from
      name: Namespaces
      type: string
    - jsonPath: .spec.networkSetRef.name
      name: Set
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: ScannerClass holds a provider's defaults and ceilings for instances
          and sets.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: ScannerClassSpec says who may use a class, what they get
              and what they cannot exceed.
            properties:
              allowImages:
                description: 'AllowImages lets a spec name an image of its own, in
                  which no limit of the class holds. Default: such an image is refused.'
                type: boolean
              allowedNamespaces:
                description: AllowedNamespaces are those that may use the class.
                properties:
                  from:
                    description: 'From is Same, Selector or All. Default: Same.'
                    enum:
                    - Same
                    - Selector
                    - All
                    type: string
                  selector:
                    description: Selector matches the labels of namespaces. Whoever
                      can label a namespace can thus admit it.
                    properties:
                      matchExpressions:
                        description: matchExpressions is a list of label selector
                          requirements. The requirements are ANDed.
                        items:
                          description: |-
                            A label selector requirement is a selector that contains values, a key, and an operator that
                            relates the key and values.
                          properties:
                            key:
                              description: key is the label key that the selector
                                applies to.
                              type: string
                            operator:
                              description: |-
                                operator represents a key's relationship to a set of values.
                                Valid operators are In, NotIn, Exists and DoesNotExist.
                              type: string
                            values:
                              description: |-
                                values is an array of string values. If the operator is In or NotIn,
                                the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                the values array must be empty. This array is replaced during a strategic
                                merge patch.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - key
                          - operator
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: |-
                          matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                          map is equivalent to an element of matchExpressions, whose key field is "key", the
                          operator is "In", and the values array contains only "value". The requirements are ANDed.
                        type: object
                    type: object
                    x-kubernetes-map-type: atomic
                type: object
                x-kubernetes-map-type: atomic
                x-kubernetes-validations:
                - fieldPath: .selector
                  message: give a selector if from is Selector, and only then
                  rule: (has(self.from) && self.from == 'Selector') == has(self.selector)
                - fieldPath: .selector
                  message: an operator is In or NotIn with values, or Exists or DoesNotExist
                    with none
                  rule: '!has(self.selector) || !has(self.selector.matchExpressions)
                    || self.selector.matchExpressions.all(e, e.operator in (has(e.values)
                    && size(e.values) > 0 ? [''In'', ''NotIn''] : [''Exists'', ''DoesNotExist'']))'
              default:
                description: Default applies the class to every instance and set in
                  those namespaces that names none. Of several, the oldest holds.
                type: boolean
              egress:
                description: 'Egress says which addresses the URLs in a spec, and
                  webhooks, may reach. Default: public ones alone.'
                properties:
                  allowedCIDRs:
                    description: 'AllowedCIDRs are internal ranges that may be reached
                      all the same. Default: none.'
                    items:
                      description: CIDR is a range of addresses, such as 10.0.0.0/8
                        or fd00::/8.
                      format: cidr
                      maxLength: 49
                      type: string
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: set
                  deniedCIDRs:
                    description: 'DeniedCIDRs are public ranges that may not be reached,
                      such as a cluster''s own. Default: none.'
                    items:
                      description: CIDR is a range of addresses, such as 10.0.0.0/8
                        or fd00::/8.
                      format: cidr
                      maxLength: 49
                      type: string
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: set
                type: object
                x-kubernetes-map-type: atomic
              expose:
                description: Expose completes the expose of an instance that names
                  the class. No instance is exposed unasked.
                properties:
                  gateway:
                    description: Gateway takes the HTTPRoute of an instance that asks
                      for no other route.
                    properties:
                      name:
                        description: Name is the object's name.
                        maxLength: 253
                        pattern: ^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$
                        type: string
                      namespace:
                        description: 'Namespace is the Gateway''s. Default: the instance''s.'
                        maxLength: 63
                        pattern: ^[a-z0-9]([a-z0-9-]*[a-z0-9])?$
                        type: string
                      sectionName:
                        description: 'SectionName picks one listener. Default: all
                          that match the host.'
                        maxLength: 253
                        pattern: ^[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*$
                        type: string
                    required:
                    - name
                    type: object
                  hostPattern:
                    description: |-
                      HostPattern gives the host name. It is {name}.{namespace}. and a domain, so no two instances get the same,
                      and no instance can take one that is meant for another.
                    maxLength: 143
                    pattern: ^\{name\}\.\{namespace\}(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)+$
                    type: string
                  tls:
                    description: 'TLS says that hosts are served over HTTPS. Default:
                      true.'
                    type: boolean
                type: object
                x-kubernetes-map-type: atomic
              image:
                description: 'Image is the runtime image, which reaches instances
                  in waves. Default: the one released with the operator.'
                maxLength: 512
                pattern: ^\S+$
                type: string
              indexResources:
                description: IndexResources are those of each index, where its spec
                  gives none.
                properties:
                  limits:
                    description: Limits are what the container may use at most.
                    properties:
                      cpu:
                        allOf:
                        - pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                        - pattern: ^[0-9]{1,9}(\.[0-9]{1,3})?m?$
                        anyOf:
                        - type: integer
                        - type: string
                        description: CPU is a number of cores, such as 2 or 500m.
                        x-kubernetes-int-or-string: true
                      memory:
                        allOf:
                        - pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                        - pattern: ^[0-9]{1,15}(\.[0-9]{1,3})?([KMGT]i|[kMGT]|m)?$
                        anyOf:
                        - type: integer
                        - type: string
                        description: Memory is a number of bytes, such as 512Mi or
                          2G.
                        x-kubernetes-int-or-string: true
                    type: object
                  requests:
                    description: Requests are what the scheduler reserves.
                    properties:
                      cpu:
                        allOf:
                        - pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                        - pattern: ^[0-9]{1,9}(\.[0-9]{1,3})?m?$
                        anyOf:
                        - type: integer
                        - type: string
                        description: CPU is a number of cores, such as 2 or 500m.
                        x-kubernetes-int-or-string: true
                      memory:
                        allOf:
                        - pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                        - pattern: ^[0-9]{1,15}(\.[0-9]{1,3})?([KMGT]i|[kMGT]|m)?$
                        anyOf:
                        - type: integer
                        - type: string
                        description: Memory is a number of bytes, such as 512Mi or
                          2G.
                        x-kubernetes-int-or-string: true
                    type: object
                type: object
                x-kubernetes-map-type: atomic
              limits:
                description: 'Limits are the ceilings. Default: none.'
                properties:
                  burst:
                    description: Burst bounds rateLimits.burst and the burst of each
                      service key.
                    format: int32
                    maximum: 1000000000
                    minimum: 1
                    type: integer
                  networkSets:
                    description: NetworkSets bounds the sets in a namespace, be they
                      private or created directly. With 0, tenants can only share
                      one.
                    format: int32
                    maximum: 1000
                    minimum: 0
                    type: integer
                  perMinute:
                    description: PerMinute bounds rateLimits.publicPerMinute and the
                      perMinute of each service key.
                    format: int32
                    maximum: 1000000000
                    minimum: 1
                    type: integer
                  quota:
                    description: Quota bounds each instance at its index. Where the
                      set has a quota too, the lower holds.
                    properties:
                      maxRules:
                        description: 'MaxRules lowers the set''s watchlists.maxRules.
                          Default: that holds.'
                        format: int32
                        maximum: 1000000
                        minimum: 1
                        type: integer
                      perMinute:
                        description: 'PerMinute is the sustained rate of operations,
                          over all the instance''s clients and fronts. Default: no
                          bound.'
                        format: int32
                        maximum: 1000000000
                        minimum: 1
                        type: integer
                    type: object
                    x-kubernetes-map-type: atomic
                  replicas:
                    description: Replicas bounds the front Pods of an instance, and
                      the readers of a set.
                    format: int32
                    maximum: 1000
                    minimum: 1
                    type: integer
                type: object
                x-kubernetes-map-type: atomic
              networkSetRef:
                description: |-
                  NetworkSetRef is the set of an instance that names the class, and has neither RPC endpoints nor a set of its own choice.
                  The set must admit the instance's namespace too.
                properties:
                  name:
                    description: Name is the object's name.
                    maxLength: 253
                    pattern: ^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$
                    type: string
                  namespace:
                    description: Namespace is the set's.
                    maxLength: 63
                    pattern: ^[a-z0-9]([a-z0-9-]*[a-z0-9])?$
                    type: string
                required:
                - name
                - namespace
                type: object
              resources:
                description: Resources are those of each front Pod, where the instance
                  gives none.
                properties:
                  limits:
                    description: Limits are what the container may use at most.
                    properties:
                      cpu:
                        allOf:
                        - pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                        - pattern: ^[0-9]{1,9}(\.[0-9]{1,3})?m?$
                        anyOf:
                        - type: integer
                        - type: string
                        description: CPU is a number of cores, such as 2 or 500m.
                        x-kubernetes-int-or-string: true
                      memory:
                        allOf:
                        - pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                        - pattern: ^[0-9]{1,15}(\.[0-9]{1,3})?([KMGT]i|[kMGT]|m)?$
                        anyOf:
                        - type: integer
                        - type: string
                        description: Memory is a number of bytes, such as 512Mi or
                          2G.
                        x-kubernetes-int-or-string: true
                    type: object
                  requests:
                    description: Requests are what the scheduler reserves.
                    properties:
                      cpu:
                        allOf:
                        - pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                        - pattern: ^[0-9]{1,9}(\.[0-9]{1,3})?m?$
                        anyOf:
                        - type: integer
                        - type: string
                        description: CPU is a number of cores, such as 2 or 500m.
                        x-kubernetes-int-or-string: true
                      memory:
                        allOf:
                        - pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                        - pattern: ^[0-9]{1,15}(\.[0-9]{1,3})?([KMGT]i|[kMGT]|m)?$
                        anyOf:
                        - type: integer
                        - type: string
                        description: Memory is a number of bytes, such as 512Mi or
                          2G.
                        x-kubernetes-int-or-string: true
                    type: object
                type: object
                x-kubernetes-map-type: atomic
              trustedProxies:
                description: TrustedProxies are those of an instance that gives none.
                items:
                  description: CIDR is a range of addresses, such as 10.0.0.0/8 or
                    fd00::/8.
                  format: cidr
                  maxLength: 49
                  type: string
                maxItems: 256
                type: array
                x-kubernetes-list-type: set
            required:
            - allowedNamespaces
            type: object
            x-kubernetes-validations:
            - fieldPath: .allowedNamespaces
              message: a class is in no namespace; set from to Selector or All
              rule: has(self.allowedNamespaces.from) && self.allowedNamespaces.from
                != 'Same'
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
