---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: scannerinstances.scanner-operator.io
spec:
  group: scanner-operator.io
  names:
    kind: ScannerInstance
    listKind: ScannerInstanceList
    plural: scannerinstances
    shortNames:
    - scanner
    singular: scannerinstance
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.conditions[?(@.type=="Synced")].status
      name: Synced
      type: string
    - jsonPath: .status.url
      name: URL
      type: string
    - jsonPath: .status.conditions[?(@.type=="CardVerified")].status
      name: Card
      priority: 1
      type: string
    - jsonPath: .status.networkSet
      name: Set
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: ScannerInstance is a stablecoin scanner's endpoint, served over
          REST, A2A and MCP.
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
            description: ScannerInstanceSpec says what to serve.
            properties:
              a2a:
                description: A2A configures the A2A endpoint.
                properties:
                  enabled:
                    description: 'Enabled serves the endpoint. Default: true.'
                    type: boolean
                  versions:
                    description: 'Versions are the protocol versions served: "1.0",
                      and "0.3" for older clients. Default: "1.0" alone.'
                    items:
                      enum:
                      - "1.0"
                      - "0.3"
                      type: string
                    maxItems: 2
                    type: array
                    x-kubernetes-list-type: set
                    x-kubernetes-validations:
                    - message: must include 1.0; set enabled to false to switch A2A
                        off
                      rule: '''1.0'' in self'
                type: object
              access:
                description: 'Access is Public, or KeyRequired to close every operation
                  to callers with no service key. Default: Public.'
                enum:
                - Public
                - KeyRequired
                type: string
              backup:
                description: 'Backup schedules copies of the ledgers and the watchlists.
                  Default: none.'
                properties:
                  every:
                    description: 'Every is the wait between backups. Default: 24h.'
                    maxLength: 7
                    pattern: ^[1-9][0-9]{0,4}(ms|s|m|h|d)$
                    type: string
                  keep:
                    description: 'Keep is how many of this volume''s backups stay.
                      Default: 7.'
                    format: int32
                    maximum: 1000
                    minimum: 1
                    type: integer
                  region:
                    description: 'Region is the bucket''s. Default: the one that the
                      endpoint gives.'
                    maxLength: 64
                    type: string
                  secretRef:
                    description: SecretRef names a Secret with the keys AWS_ACCESS_KEY_ID
                      and AWS_SECRET_ACCESS_KEY.
                    properties:
                      name:
                        description: Name is the object's name.
                        maxLength: 253
                        pattern: ^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    type: object
                  url:
                    description: URL is the endpoint, then the bucket and an optional
                      prefix, such as https://s3.example/backups/acme.
                    maxLength: 1024
                    pattern: ^https?://[^\s/?#@]+/[^\s/?#]+(/[^\s?#]*)?$
                    type: string
                required:
                - secretRef
                - url
                type: object
              card:
                description: Card is what the agent card and the MCP server card say
                  of the instance.
                properties:
                  description:
                    description: 'Description says what the agent is for. Default:
                      one general sentence.'
                    maxLength: 2048
                    minLength: 1
                    type: string
                  documentationURL:
                    description: DocumentationURL points to a manual of your own.
                    maxLength: 2048
                    pattern: ^https?://[^\s/?#]+([/?#]\S*)?$
                    type: string
                  extensions:
                    description: Extensions are added to the agent card as data. They
                      change no behaviour.
                    items:
                      description: Extension is a data-only extension of the agent
                        card.
                      properties:
                        description:
                          description: Description says how the agent uses the extension.
                          maxLength: 1024
                          type: string
                        params:
                          description: Params is any JSON object.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        uri:
                          description: URI identifies the extension.
                          maxLength: 512
                          pattern: ^[A-Za-z][A-Za-z0-9+.-]*:\S+$
                          type: string
                      required:
                      - uri
                      type: object
                    maxItems: 16
                    type: array
                    x-kubernetes-list-map-keys:
                    - uri
                    x-kubernetes-list-type: map
                  iconURL:
                    description: IconURL points to the agent's icon.
                    maxLength: 2048
                    pattern: ^https?://[^\s/?#]+([/?#]\S*)?$
                    type: string
                  name:
                    description: 'Name is the agent''s name. Default: Stablecoin Scanner.'
                    maxLength: 100
                    minLength: 1
                    type: string
                  provider:
                    description: Provider is who runs the instance.
                    properties:
                      organization:
                        description: Organization is the provider's name.
                        maxLength: 200
                        minLength: 1
                        type: string
                      url:
                        description: URL is the provider's website.
                        maxLength: 2048
                        pattern: ^https?://[^\s/?#]+([/?#]\S*)?$
                        type: string
                    required:
                    - organization
                    - url
                    type: object
                  version:
                    description: 'Version is the agent''s version, and the MCP server''s.
                      Default: 1.4.0.'
                    maxLength: 64
                    minLength: 1
                    type: string
                type: object
              className:
                description: 'ClassName is the ScannerClass whose defaults and ceilings
                  apply. Default: the namespace''s default class, if it has one.'
                maxLength: 253
                pattern: ^[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*$
                type: string
              egress:
                description: Egress holds a custom CA and an HTTP proxy for the private
                  index.
                properties:
                  caConfigMapRef:
                    description: CAConfigMapRef names a ConfigMap whose PEM certificates,
                      under any keys, are trusted beside the public roots.
                    properties:
                      name:
                        description: Name is the object's name.
                        maxLength: 253
                        pattern: ^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    type: object
                  proxy:
                    description: 'Proxy is an HTTP proxy. Webhooks do not use it.
                      Default: none.'
                    properties:
                      noProxy:
                        description: NoProxy lists the hosts, domains and ranges that
                          are reached directly, beside .svc and .cluster.local.
                        items:
                          maxLength: 260
                          pattern: ^[A-Za-z0-9.*:/_\[\]-]+$
                          type: string
                        maxItems: 64
                        type: array
                        x-kubernetes-list-type: set
                      url:
                        description: URL is the proxy's address.
                        maxLength: 2048
                        pattern: ^https?://[^\s/?#]+([/?#]\S*)?$
                        type: string
                      urlFrom:
                        description: URLFrom reads the address from a Secret, as one
                          with a password should be.
                        properties:
                          key:
                            description: Key is the key in the Secret's data.
                            maxLength: 253
                            pattern: ^[A-Za-z0-9._-]+$
                            type: string
                          name:
                            description: Name is the object's name.
                            maxLength: 253
                            pattern: ^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$
                            type: string
                        required:
                        - key
                        - name
                        type: object
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .url
                      message: give either url or urlFrom
                      rule: has(self.url) != has(self.urlFrom)
                type: object
                x-kubernetes-map-type: atomic
              expose:
                description: 'Expose routes a host name to the instance, and needs
                  trustedProxies. Default: only the Service.'
                properties:
                  host:
                    description: |-
                      Host is the name that clients use. The cards' URLs follow from it, unless publicURL is given.
                      It stays with the instance that holds it. Default: from the class's hostPattern.
                    maxLength: 253
                    pattern: ^[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*$
                    type: string
                  httpRoute:
                    description: 'HTTPRoute creates a Gateway API HTTPRoute. Default,
                      without ingress: one on the class''s Gateway.'
                    properties:
                      gateway:
                        description: Gateway is where the route attaches.
                        properties:
                          name:
                            description: Name is the object's name.
                            maxLength: 253
                            pattern: ^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$
                            type: string
                          namespace:
                            description: 'Namespace is the Gateway''s. Default: the
                              instance''s.'
                            maxLength: 63
                            pattern: ^[a-z0-9]([a-z0-9-]*[a-z0-9])?$
                            type: string
                          sectionName:
                            description: 'SectionName picks one listener. Default:
                              all that match the host.'
                            maxLength: 253
                            pattern: ^[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*$
                            type: string
                        required:
                        - name
                        type: object
                    required:
                    - gateway
                    type: object
                  ingress:
                    description: Ingress creates an Ingress.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations are put on the Ingress, such as cert-manager's.
                        maxProperties: 32
                        type: object
                      className:
                        description: 'ClassName is the IngressClass. Default: the
                          cluster''s default class.'
                        maxLength: 253
                        pattern: ^[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*$
                        type: string
                      tlsSecretName:
                        description: 'TLSSecretName holds the host''s certificate.
                          Default: the ingress controller''s own.'
                        maxLength: 253
                        pattern: ^[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*$
                        type: string
                    type: object
                    x-kubernetes-map-type: atomic
                  tls:
                    description: 'TLS says that the host is served over HTTPS. A Gateway
                      holds the certificate in its listener. Default: true.'
                    type: boolean
                type: object
                x-kubernetes-map-type: atomic
                x-kubernetes-validations:
                - fieldPath: .ingress
                  message: give either ingress or httpRoute
                  rule: '!has(self.ingress) || !has(self.httpRoute)'
                - fieldPath: .tls
                  message: ingress.tlsSecretName needs tls
                  rule: '!has(self.tls) || self.tls || !has(self.ingress) || !has(self.ingress.tlsSecretName)'
              image:
                description: 'Image is the image of the front and of the private index.
                  Default: the one released with the operator.'
                maxLength: 512
                pattern: ^\S+$
                type: string
              imagePullSecrets:
                description: ImagePullSecrets hold the credentials of a private registry.
                items:
                  description: LocalRef names an object in the same namespace.
                  properties:
                    name:
                      description: Name is the object's name.
                      maxLength: 253
                      pattern: ^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 8
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              indexResources:
                description: 'IndexResources are those of the private index. Default:
                  requests of 100m CPU and 256Mi, and no limits.'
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
              indexScheduling:
                description: IndexScheduling says where the private index may run.
                properties:
                  nodeAffinity:
                    description: NodeAffinity holds requirements that a node must
                      all meet.
                    items:
                      description: NodeRequirement is a condition on one label of
                        a node.
                      properties:
                        key:
                          description: Key is the label.
                          maxLength: 317
                          minLength: 1
                          type: string
                        operator:
                          description: Operator relates the label to the values.
                          enum:
                          - In
                          - NotIn
                          - Exists
                          - DoesNotExist
                          - Gt
                          - Lt
                          type: string
                        values:
                          description: Values are empty beside Exists and DoesNotExist.
                          items:
                            description: LabelValue is the value of a label.
                            maxLength: 63
                            pattern: ^([A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9])?)?$
                            type: string
                          maxItems: 32
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    maxItems: 16
                    type: array
                    x-kubernetes-list-type: atomic
                  nodeSelector:
                    additionalProperties:
                      description: LabelValue is the value of a label.
                      maxLength: 63
                      pattern: ^([A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9])?)?$
                      type: string
                    description: NodeSelector holds labels that a node must have.
                    maxProperties: 16
                    type: object
                  priorityClassName:
                    description: 'PriorityClassName is the PriorityClass. Default:
                      the cluster''s default class.'
                    maxLength: 253
                    pattern: ^[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*$
                    type: string
                  tolerations:
                    description: Tolerations are the taints that a node may have.
                    items:
                      description: Toleration matches taints.
                      properties:
                        effect:
                          description: 'Effect is the taint''s. Default: any.'
                          enum:
                          - NoSchedule
                          - PreferNoSchedule
                          - NoExecute
                          type: string
                        key:
                          description: 'Key is the taint''s. Default: any, which needs
                            the operator Exists.'
                          maxLength: 317
                          type: string
                        operator:
                          description: 'Operator is Equal, or Exists to match any
                            value. Default: Equal.'
                          enum:
                          - Equal
                          - Exists
                          type: string
                        tolerationSeconds:
                          description: 'TolerationSeconds is how long a Pod stays
                            on a node with a NoExecute taint. Default: without end.'
                          format: int64
                          maximum: 1000000000
                          minimum: 0
                          type: integer
                        value:
                          description: Value is the taint's.
                          maxLength: 63
                          pattern: ^([A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9])?)?$
                          type: string
                      type: object
                    maxItems: 16
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
                x-kubernetes-map-type: atomic
              labels:
                description: 'Labels says where attribution lists come from. Default:
                  no labels.'
                properties:
                  configMapRef:
                    description: ConfigMapRef names a ConfigMap that holds one list
                      under each key. Editing it restarts nothing.
                    properties:
                      name:
                        description: Name is the object's name.
                        maxLength: 253
                        pattern: ^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    type: object
                  refresh:
                    description: 'Refresh is the wait between downloads. Default:
                      1h.'
                    maxLength: 7
                    pattern: ^[1-9][0-9]{0,4}(ms|s|m|h|d)$
                    type: string
                  urls:
                    description: URLs serve one list each.
                    items:
                      description: URL is an absolute http or https URL.
                      maxLength: 2048
                      pattern: ^https?://[^\s/?#]+([/?#]\S*)?$
                      type: string
                    maxItems: 128
                    type: array
                    x-kubernetes-list-type: set
                type: object
                x-kubernetes-map-type: atomic
              mcp:
                description: MCP configures the MCP endpoint.
                properties:
                  allowedOrigins:
                    description: AllowedOrigins are the browser origins admitted beside
                      that of publicURL, such as https://app.example.
                    items:
                      maxLength: 270
                      pattern: ^https?://[^\s/?#@*]+$
                      type: string
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: set
                  enabled:
                    description: 'Enabled serves the endpoint and the server card.
                      Default: true.'
                    type: boolean
                  serverName:
                    description: 'ServerName is the name in serverInfo. Default: stablescan.'
                    maxLength: 64
                    pattern: ^[A-Za-z0-9._-]+$
                    type: string
                type: object
              monitoring:
                description: Monitoring says who scrapes the metrics of the fronts
                  and the private index.
                properties:
                  namespace:
                    description: 'Namespace is where Prometheus runs. The index''s
                      NetworkPolicy admits it to the metrics port. Default: monitoring.'
                    maxLength: 63
                    pattern: ^[a-z0-9]([a-z0-9-]*[a-z0-9])?$
                    type: string
                  podMonitor:
                    description: 'PodMonitor creates a PodMonitor of the Prometheus
                      operator. Default: none.'
                    properties:
                      labels:
                        additionalProperties:
                          description: LabelValue is the value of a label.
                          maxLength: 63
                          pattern: ^([A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9])?)?$
                          type: string
                        description: Labels are put on the PodMonitor, for a Prometheus's
                          podMonitorSelector.
                        maxProperties: 16
                        type: object
                    type: object
                    x-kubernetes-map-type: atomic
                type: object
              networkPolicy:
                description: 'NetworkPolicy admits only fronts, the operator and monitoring
                  to the private index. Default: true.'
                type: boolean
              networkSetRef:
                description: |-
                  NetworkSetRef shares the index of a ScannerNetworkSet.
                  Default: an instance with RPC endpoints owns a private set of its own name, and one without uses its class's.
                properties:
                  name:
                    description: Name is the object's name.
                    maxLength: 253
                    pattern: ^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$
                    type: string
                  namespace:
                    description: 'Namespace is the set''s, whose allowedNamespaces
                      must admit the instance''s. Default: the instance''s.'
                    maxLength: 63
                    pattern: ^[a-z0-9]([a-z0-9-]*[a-z0-9])?$
                    type: string
                required:
                - name
                type: object
              networks:
                description: |-
                  Networks are the chains to index and serve. Beside networkSetRef they hold names only,
                  and pick from the set's networks; the default is then all of them.
                items:
                  description: Network is one chain to index.
                  properties:
                    chainID:
                      description: ChainID defines an EVM network that is not built
                        in. Such a network needs customTokens.
                      format: int64
                      minimum: 1
                      type: integer
                    customTokens:
                      description: CustomTokens are indexed beside the built-in ones.
                      items:
                        description: Token defines a stablecoin that is not built
                          in.
                        properties:
                          address:
                            description: Address is the contract, or on Solana the
                              mint. Quote a 0x address, or YAML may read it as a number.
                            maxLength: 44
                            pattern: ^(0x[0-9a-fA-F]{40}|[1-9A-HJ-NP-Za-km-z]{32,44})$
                            type: string
                          currency:
                            description: 'Currency is the ISO 4217 code of the peg.
                              Default: USD.'
                            maxLength: 3
                            pattern: ^[A-Z]{3}$
                            type: string
                          decimals:
                            description: Decimals is the number of digits in the token's
                              minor unit.
                            format: int32
                            maximum: 36
                            minimum: 0
                            type: integer
                          firstBlock:
                            description: 'FirstBlock is at or before the contract''s
                              creation, and ends searches of its past. Default: 0.'
                            format: int64
                            minimum: 0
                            type: integer
                          freeze:
                            description: |-
                              Freeze names the issuer families whose freeze events the contract emits, or none if it cannot freeze.
                              Default: unknown. Solana tokens always use spl.
                            items:
                              description: FreezeScheme names a family of freeze events.
                              enum:
                              - none
                              - tether
                              - usdt0
                              - circle
                              - paxos
                              - tusd
                              - usd1
                              - rlusd
                              - spl
                              type: string
                            maxItems: 8
                            type: array
                            x-kubernetes-list-type: set
                            x-kubernetes-validations:
                            - message: none cannot stand beside another scheme
                              rule: size(self) == 1 || !('none' in self)
                          issuer:
                            description: 'Issuer is who issues the token. Default:
                              the symbol.'
                            maxLength: 64
                            type: string
                          symbol:
                            description: Symbol names the token in requests and answers.
                            maxLength: 32
                            pattern: ^[A-Za-z0-9][A-Za-z0-9._-]*$
                            type: string
                        required:
                        - address
                        - decimals
                        - symbol
                        type: object
                      maxItems: 64
                      type: array
                      x-kubernetes-list-map-keys:
                      - symbol
                      x-kubernetes-list-type: map
                    everyBlock:
                      description: |-
                        EveryBlock makes Solana read every block, which is over 200,000 calls a day.
                        Default: an address is filled in when it is asked about.
                      type: boolean
                    history:
                      description: 'History is how long transfers are kept, such as
                        30d or 12h, or all. Default: 30d, or all beside startBlock.'
                      maxLength: 6
                      pattern: ^(all|[1-9][0-9]{0,4}(s|m|h|d))$
                      type: string
                    lookback:
                      description: 'Lookback is how far back payments from and to
                        listed addresses are sought. Default: all.'
                      maxLength: 6
                      pattern: ^(all|[1-9][0-9]{0,4}(s|m|h|d))$
                      type: string
                    name:
                      description: Name is ethereum, optimism, bnb-chain, base, arbitrum,
                        tron or solana, or any other name beside chainID.
                      maxLength: 32
                      pattern: ^[a-z]([a-z0-9-]*[a-z0-9])?$
                      type: string
                    pollInterval:
                      description: 'PollInterval is the wait between looks at the
                        head. Default: derived from the block time.'
                      maxLength: 7
                      pattern: ^[1-9][0-9]{0,4}(ms|s|m|h|d)$
                      type: string
                    rpc:
                      description: RPC lists the network's nodes.
                      items:
                        description: Endpoint is one RPC node.
                        properties:
                          headers:
                            description: Headers are sent with every request.
                            items:
                              description: Header is an HTTP header of RPC requests.
                              properties:
                                name:
                                  description: Name is the header's name, such as
                                    TRON-PRO-API-KEY.
                                  maxLength: 128
                                  pattern: ^[A-Za-z0-9_-]+$
                                  type: string
                                value:
                                  description: Value is the header's value. Use valueFrom
                                    for an API key.
                                  maxLength: 2048
                                  minLength: 1
                                  type: string
                                valueFrom:
                                  description: ValueFrom reads the value from a Secret.
                                  properties:
                                    key:
                                      description: Key is the key in the Secret's
                                        data.
                                      maxLength: 253
                                      pattern: ^[A-Za-z0-9._-]+$
                                      type: string
                                    name:
                                      description: Name is the object's name.
                                      maxLength: 253
                                      pattern: ^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$
                                      type: string
                                  required:
                                  - key
                                  - name
                                  type: object
                              required:
                              - name
                              type: object
                              x-kubernetes-validations:
                              - fieldPath: .value
                                message: give exactly one of value and valueFrom
                                rule: has(self.value) != has(self.valueFrom)
                            maxItems: 8
                            type: array
                            x-kubernetes-list-map-keys:
                            - name
                            x-kubernetes-list-type: map
                          requestsPerSecond:
                            description: 'RequestsPerSecond caps the calls sent to
                              the node; each member of a batch counts. Default: no
                              cap.'
                            format: int32
                            maximum: 1000000000
                            minimum: 1
                            type: integer
                          url:
                            description: URL is the node's address. Use urlFrom for
                              one that holds an API key.
                            maxLength: 2048
                            pattern: ^https?://[^\s/?#]+([/?#]\S*)?$
                            type: string
                          urlFrom:
                            description: URLFrom reads the node's address from a Secret.
                            properties:
                              key:
                                description: Key is the key in the Secret's data.
                                maxLength: 253
                                pattern: ^[A-Za-z0-9._-]+$
                                type: string
                              name:
                                description: Name is the object's name.
                                maxLength: 253
                                pattern: ^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$
                                type: string
                            required:
                            - key
                            - name
                            type: object
                        type: object
                        x-kubernetes-validations:
                        - fieldPath: .url
                          message: give exactly one of url and urlFrom
                          rule: has(self.url) != has(self.urlFrom)
                      maxItems: 8
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: atomic
                    staleAfter:
                      description: 'StaleAfter is the age of the newest indexed block
                        past which no verdict is clean. Default: 5m.'
                      maxLength: 7
                      pattern: ^[1-9][0-9]{0,4}(ms|s|m|h|d)$
                      type: string
                    startBlock:
                      description: StartBlock keeps every transfer from this block
                        on.
                      format: int64
                      minimum: 0
                      type: integer
                    tokens:
                      description: 'Tokens are the symbols of the built-in stablecoins
                        to index. Default: all that are known on the network.'
                      items:
                        maxLength: 32
                        minLength: 1
                        type: string
                      maxItems: 64
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: set
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - fieldPath: .name
                    message: 'unknown network: use ethereum, optimism, bnb-chain,
                      base, arbitrum, tron or solana, or give chainID to define another
                      EVM network'
                    rule: '!has(self.rpc) || has(self.chainID) || self.name in [''ethereum'',
                      ''optimism'', ''bnb-chain'', ''base'', ''arbitrum'', ''tron'',
                      ''solana'']'
                  - fieldPath: .startBlock
                    message: give startBlock or a span in history, not both
                    rule: '!has(self.startBlock) || !has(self.history) || self.history
                      == ''all'''
                  - fieldPath: .everyBlock
                    message: only solana has this setting; other networks always read
                      every block
                    rule: '!has(self.everyBlock) || !self.everyBlock || self.name
                      == ''solana'''
                maxItems: 32
                minItems: 1
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              publicURL:
                description: |-
                  PublicURL is where clients reach the instance, and the base of every URL in the cards and the status.
                  Default: the exposed host, else the Service's address.
                maxLength: 512
                pattern: ^https?://[^\s/?#@]+(/[^\s?#]*)?$
                type: string
              rateLimits:
                description: RateLimits is the budget of one client.
                properties:
                  burst:
                    description: 'Burst is how many requests may come at once. Default:
                      40.'
                    format: int32
                    maximum: 1000000000
                    minimum: 1
                    type: integer
                  publicPerMinute:
                    description: 'PublicPerMinute is the sustained rate. Default:
                      1200.'
                    format: int32
                    maximum: 1000000000
                    minimum: 1
                    type: integer
                type: object
              replicas:
                default: 1
                description: Replicas is the number of front Pods. Leave it out where
                  an autoscaler sets it.
                format: int32
                maximum: 1000
                minimum: 1
                type: integer
              resources:
                description: 'Resources are those of each front Pod. Default: requests
                  of 10m CPU and 32Mi, and no limits.'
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
              restore:
                description: 'Restore fills a new volume from a backup. Default: it
                  starts empty.'
                properties:
                  id:
                    description: 'ID names the backup. Default: the newest.'
                    maxLength: 64
                    type: string
                  region:
                    description: 'Region is the bucket''s. Default: the one that the
                      endpoint gives.'
                    maxLength: 64
                    type: string
                  secretRef:
                    description: SecretRef names a Secret with the keys AWS_ACCESS_KEY_ID
                      and AWS_SECRET_ACCESS_KEY.
                    properties:
                      name:
                        description: Name is the object's name.
                        maxLength: 253
                        pattern: ^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    type: object
                  url:
                    description: URL is the endpoint, then the bucket and an optional
                      prefix, such as https://s3.example/backups/acme.
                    maxLength: 1024
                    pattern: ^https?://[^\s/?#@]+/[^\s/?#]+(/[^\s?#]*)?$
                    type: string
                required:
                - secretRef
                - url
                type: object
              sanctions:
                description: 'Sanctions says where the OFAC list comes from. Default:
                  OFAC''s own file.'
                properties:
                  configMapRef:
                    description: ConfigMapRef names a ConfigMap that holds one list
                      under each key. Editing it restarts nothing.
                    properties:
                      name:
                        description: Name is the object's name.
                        maxLength: 253
                        pattern: ^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    type: object
                  refresh:
                    description: 'Refresh is the wait between downloads. Default:
                      1h.'
                    maxLength: 7
                    pattern: ^[1-9][0-9]{0,4}(ms|s|m|h|d)$
                    type: string
                  staleAfter:
                    description: 'StaleAfter is the age of the last good download
                      past which no verdict is clean. Default: 48h.'
                    maxLength: 7
                    pattern: ^[1-9][0-9]{0,4}(ms|s|m|h|d)$
                    type: string
                  urls:
                    description: |-
                      URLs serve the official XML, plain or zipped, or text or JSON lists of addresses.
                      Default: OFAC's own file, unless configMapRef is given.
                    items:
                      description: URL is an absolute http or https URL.
                      maxLength: 2048
                      pattern: ^https?://[^\s/?#]+([/?#]\S*)?$
                      type: string
                    maxItems: 32
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: set
                type: object
                x-kubernetes-map-type: atomic
              scheduling:
                description: Scheduling says where the fronts may run.
                properties:
                  nodeAffinity:
                    description: NodeAffinity holds requirements that a node must
                      all meet.
                    items:
                      description: NodeRequirement is a condition on one label of
                        a node.
                      properties:
                        key:
                          description: Key is the label.
                          maxLength: 317
                          minLength: 1
                          type: string
                        operator:
                          description: Operator relates the label to the values.
                          enum:
                          - In
                          - NotIn
                          - Exists
                          - DoesNotExist
                          - Gt
                          - Lt
                          type: string
                        values:
                          description: Values are empty beside Exists and DoesNotExist.
                          items:
                            description: LabelValue is the value of a label.
                            maxLength: 63
                            pattern: ^([A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9])?)?$
                            type: string
                          maxItems: 32
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    maxItems: 16
                    type: array
                    x-kubernetes-list-type: atomic
                  nodeSelector:
                    additionalProperties:
                      description: LabelValue is the value of a label.
                      maxLength: 63
                      pattern: ^([A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9])?)?$
                      type: string
                    description: NodeSelector holds labels that a node must have.
                    maxProperties: 16
                    type: object
                  priorityClassName:
                    description: 'PriorityClassName is the PriorityClass. Default:
                      the cluster''s default class.'
                    maxLength: 253
                    pattern: ^[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*$
                    type: string
                  tolerations:
                    description: Tolerations are the taints that a node may have.
                    items:
                      description: Toleration matches taints.
                      properties:
                        effect:
                          description: 'Effect is the taint''s. Default: any.'
                          enum:
                          - NoSchedule
                          - PreferNoSchedule
                          - NoExecute
                          type: string
                        key:
                          description: 'Key is the taint''s. Default: any, which needs
                            the operator Exists.'
                          maxLength: 317
                          type: string
                        operator:
                          description: 'Operator is Equal, or Exists to match any
                            value. Default: Equal.'
                          enum:
                          - Equal
                          - Exists
                          type: string
                        tolerationSeconds:
                          description: 'TolerationSeconds is how long a Pod stays
                            on a node with a NoExecute taint. Default: without end.'
                          format: int64
                          maximum: 1000000000
                          minimum: 0
                          type: integer
                        value:
                          description: Value is the taint's.
                          maxLength: 63
                          pattern: ^([A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9])?)?$
                          type: string
                      type: object
                    maxItems: 16
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
                x-kubernetes-map-type: atomic
              screening:
                description: Screening holds the thresholds of the verdicts.
                properties:
                  liveReadsPerMinute:
                    description: |-
                      LiveReadsPerMinute caps the contract and account reads that requests cause on each network.
                      Zero allows none. Default: 300.
                    format: int32
                    maximum: 1000000
                    minimum: 0
                    type: integer
                  minSharePercent:
                    description: |-
                      MinSharePercent is the least share of an address's inflow that counts as indirect exposure,
                      and that makes direct exposure a high risk. Default: 1.
                    maximum: 100
                    minimum: 0
                    type: number
                  minUSD:
                    description: 'MinUSD is the least tainted amount that is not dust.
                      With zero, any amount counts. Default: 10.'
                    maximum: 1000000000
                    minimum: 0
                    type: number
                  serviceCounterparties:
                    description: |-
                      ServiceCounterparties is the number of counterparties that makes an unlabelled address a service,
                      where the exposure walk stops. Default: 500.
                    format: int32
                    maximum: 1000000
                    minimum: 2
                    type: integer
                  servicePassSharePercent:
                    description: |-
                      ServicePassSharePercent is the share of inflow straight from roots at which such a service still passes
                      its taint on. Default: 10.
                    maximum: 100
                    minimum: 0
                    type: number
                type: object
                x-kubernetes-map-type: atomic
              serviceKeys:
                description: 'ServiceKeys are the bearer keys that callers may present.
                  Default: none, and watchlists are off.'
                items:
                  description: ServiceKey is a bearer key, which unlocks watchlists
                    and has its own rate limit.
                  properties:
                    burst:
                      description: 'Burst is how many requests may come at once. Default:
                        rateLimits.burst, or two seconds of perMinute if that is more.'
                      format: int32
                      maximum: 1000000000
                      minimum: 1
                      type: integer
                    name:
                      description: Name tells the keys apart in conditions. The key's
                        budget goes by it, and so outlasts a change of its value.
                      maxLength: 63
                      pattern: ^[A-Za-z0-9][A-Za-z0-9._-]*$
                      type: string
                    perMinute:
                      description: 'PerMinute is the sustained rate of all who hold
                        the key. Default: rateLimits.publicPerMinute.'
                      format: int32
                      maximum: 1000000000
                      minimum: 1
                      type: integer
                    secretKeyRef:
                      description: |-
                        SecretKeyRef holds the key: 16 to 512 printable ASCII characters, with no space.
                        A key that is missing or malformed admits nobody, and the condition ServiceKeysLoaded says so.
                      properties:
                        key:
                          description: Key is the key in the Secret's data.
                          maxLength: 253
                          pattern: ^[A-Za-z0-9._-]+$
                          type: string
                        name:
                          description: Name is the object's name.
                          maxLength: 253
                          pattern: ^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$
                          type: string
                      required:
                      - key
                      - name
                      type: object
                  required:
                  - name
                  - secretKeyRef
                  type: object
                maxItems: 64
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              signingKeyRef:
                description: |-
                  SigningKeyRef holds an Ed25519 private key in PKCS#8, which signs the agent card, and answers on request.
                  Default: nothing is signed.
                properties:
                  key:
                    description: Key is the key in the Secret's data.
                    maxLength: 253
                    pattern: ^[A-Za-z0-9._-]+$
                    type: string
                  name:
                    description: Name is the object's name.
                    maxLength: 253
                    pattern: ^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$
                    type: string
                required:
                - key
                - name
                type: object
              storage:
                description: Storage is the volume of the private index, and where
                  its ledger is.
                properties:
                  className:
                    description: 'ClassName is the StorageClass, and cannot change.
                      Default: the cluster''s default class.'
                    maxLength: 253
                    pattern: ^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$
                    type: string
                  clickhouse:
                    description: 'ClickHouse keeps the ledger in a ClickHouse that
                      you run. Default: it is on the volume.'
                    properties:
                      cluster:
                        description: 'Cluster names the shards and replicas in ClickHouse''s
                          own settings. Default: the tables are on one server.'
                        maxLength: 64
                        pattern: ^[A-Za-z_][A-Za-z0-9_]*$
                        type: string
                      database:
                        description: Database holds the tables of this set alone.
                        maxLength: 64
                        pattern: ^[A-Za-z_][A-Za-z0-9_]*$
                        type: string
                      readers:
                        description: 'Readers is the number of Pods that answer reads,
                          also while the writer restarts. With 0 the writer serves
                          alone. Default: 2.'
                        format: int32
                        maximum: 1000
                        minimum: 0
                        type: integer
                      secretRef:
                        description: |-
                          SecretRef names a Secret with the key url, and optionally username and password. The URL is that of the
                          HTTP interface. Those of several servers are separated by commas or white space.
                        properties:
                          name:
                            description: Name is the object's name.
                            maxLength: 253
                            pattern: ^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$
                            type: string
                        required:
                        - name
                        type: object
                    required:
                    - database
                    - secretRef
                    type: object
                  size:
                    description: |-
                      Size is a whole number of Mi, Gi or Ti. It can grow and cannot shrink.
                      Default: derived from the networks and their history, or 5Gi beside clickhouse.
                    maxLength: 8
                    pattern: ^[1-9][0-9]{0,5}(Mi|Gi|Ti)$
                    type: string
                    x-kubernetes-validations:
                    - message: a volume cannot shrink
                      rule: '!quantity(self).isLessThan(quantity(oldSelf))'
                  whenDeleted:
                    description: 'WhenDeleted is Retain, or Delete to have the volume
                      go with the resource, watchlists included. Default: Retain.'
                    enum:
                    - Retain
                    - Delete
                    type: string
                type: object
                x-kubernetes-map-type: atomic
              suspend:
                description: |-
                  Suspend stops the operator from changing any child, those of the private index included.
                  Pods go on serving, with the keys that they have.
                type: boolean
              trustedProxies:
                description: |-
                  TrustedProxies are the peers whose X-Forwarded-For names the client. An empty list says that there are none.
                  Default: the header is not read, so all who come through one proxy share a budget.
                items:
                  description: CIDR is a range of addresses, such as 10.0.0.0/8 or
                    fd00::/8.
                  format: cidr
                  maxLength: 49
                  type: string
                maxItems: 256
                type: array
                x-kubernetes-list-type: set
              watchlists:
                description: Watchlists bounds the rules, and where their webhooks
                  may go.
                properties:
                  allowedCIDRs:
                    description: 'AllowedCIDRs are internal ranges that webhooks may
                      reach all the same. Default: none.'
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
                    description: 'DeniedCIDRs are public ranges that webhooks may
                      not reach, such as a cluster''s own. Default: none.'
                    items:
                      description: CIDR is a range of addresses, such as 10.0.0.0/8
                        or fd00::/8.
                      format: cidr
                      maxLength: 49
                      type: string
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: set
                  maxRules:
                    description: 'MaxRules is how many rules each instance may have.
                      Default: 10000.'
                    format: int32
                    maximum: 1000000
                    minimum: 1
                    type: integer
                  purge:
                    description: Purge erases orphaned watchlists now, with their
                      alerts and deliveries. Otherwise they expire after 30 days.
                    items:
                      description: Purge names an entry of status.orphanedWatchlists.
                      properties:
                        since:
                          description: Since is the entry's too, so that the list
                            is spared if it is taken up and orphaned again.
                          format: date-time
                          type: string
                        tenant:
                          description: Tenant is the entry's.
                          maxLength: 128
                          pattern: ^\S+$
                          type: string
                      required:
                      - since
                      - tenant
                      type: object
                    maxItems: 1000
                    type: array
                    x-kubernetes-list-map-keys:
                    - tenant
                    x-kubernetes-list-type: map
                  reattach:
                    description: Reattach passes orphaned watchlists to instances,
                      as after a restore into another namespace or cluster.
                    items:
                      description: Reattachment passes an orphaned watchlist to an
                        instance.
                      properties:
                        from:
                          description: From is a tenant of status.orphanedWatchlists.
                          maxLength: 128
                          pattern: ^\S+$
                          type: string
                        to:
                          description: 'To is an instance that the set admits: NAME
                            in the set''s namespace, or NAMESPACE/NAME.'
                          maxLength: 127
                          pattern: ^([^\s/]{1,63}/)?[^\s/]{1,63}$
                          type: string
                      required:
                      - from
                      - to
                      type: object
                    maxItems: 1000
                    type: array
                    x-kubernetes-list-map-keys:
                    - from
                    x-kubernetes-list-type: map
                type: object
                x-kubernetes-map-type: atomic
            type: object
            x-kubernetes-validations:
            - fieldPath: .networks
              message: give networks or networkSetRef, or a className that brings
                a set
              rule: has(self.networks) || has(self.networkSetRef) || has(self.className)
            - fieldPath: .networks
              message: every network needs at least one endpoint under rpc, unless
                networkSetRef is given
              rule: has(self.networkSetRef) || !has(self.networks) || self.networks.all(n,
                has(n.rpc)) || (has(self.className) && !self.networks.exists(n, has(n.rpc)))
            - fieldPath: .networks
              message: beside networkSetRef a network has only a name; the set holds
                its other settings
              rule: '!has(self.networkSetRef) || !has(self.networks) || !self.networks.exists(n,
                has(n.chainID) || has(n.rpc) || has(n.tokens) || has(n.customTokens)
                || has(n.history) || has(n.startBlock) || has(n.lookback) || has(n.staleAfter)
                || has(n.pollInterval) || has(n.everyBlock))'
            - fieldPath: .sanctions
              message: beside networkSetRef this belongs on the set
              rule: '!has(self.networkSetRef) || !has(self.sanctions)'
            - fieldPath: .labels
              message: beside networkSetRef this belongs on the set
              rule: '!has(self.networkSetRef) || !has(self.labels)'
            - fieldPath: .screening
              message: beside networkSetRef this belongs on the set
              rule: '!has(self.networkSetRef) || !has(self.screening)'
            - fieldPath: .watchlists
              message: beside networkSetRef this belongs on the set
              rule: '!has(self.networkSetRef) || !has(self.watchlists)'
            - fieldPath: .storage
              message: beside networkSetRef this belongs on the set
              rule: '!has(self.networkSetRef) || !has(self.storage)'
            - fieldPath: .backup
              message: beside networkSetRef this belongs on the set
              rule: '!has(self.networkSetRef) || !has(self.backup)'
            - fieldPath: .restore
              message: beside networkSetRef this belongs on the set
              rule: '!has(self.networkSetRef) || !has(self.restore)'
            - fieldPath: .indexResources
              message: beside networkSetRef this belongs on the set, as resources
              rule: '!has(self.networkSetRef) || !has(self.indexResources)'
            - fieldPath: .storage.className
              message: a volume cannot change its class
              rule: 'has(self.networkSetRef) || has(oldSelf.networkSetRef) || (has(self.storage)
                && has(self.storage.className) ? self.storage.className : ''-'') ==
                (has(oldSelf.storage) && has(oldSelf.storage.className) ? oldSelf.storage.className
                : ''-'')'
            - fieldPath: .indexScheduling
              message: beside networkSetRef this belongs on the set, as scheduling
              rule: '!has(self.networkSetRef) || !has(self.indexScheduling)'
            - fieldPath: .egress
              message: beside networkSetRef this belongs on the set
              rule: '!has(self.networkSetRef) || !has(self.egress)'
            - fieldPath: .networkPolicy
              message: beside networkSetRef this belongs on the set
              rule: '!has(self.networkSetRef) || !has(self.networkPolicy)'
            - fieldPath: .expose.host
              message: give a host, or a className that brings one
              rule: '!has(self.expose) || has(self.className) || has(self.expose.host)'
            - fieldPath: .expose.ingress
              message: give either ingress or httpRoute
              rule: '!has(self.expose) || has(self.className) || has(self.expose.ingress)
                || has(self.expose.httpRoute)'
            - fieldPath: .trustedProxies
              message: an exposed instance must name the ranges of its ingress controller
                or Gateway, or all clients would share one rate limit
              rule: '!has(self.expose) || has(self.className) || has(self.trustedProxies)'
          status:
            default:
              observedGeneration: -1
            description: ScannerInstanceStatus says whether and where the instance
              is served.
            properties:
              cardDigest:
                description: CardDigest is the SHA-256 of the agent card as it was
                  last checked or, where A2A is off, of the MCP server card.
                type: string
              className:
                description: ClassName names the class in force.
                type: string
              conditions:
                description: Conditions hold Ready, Reconciling and Stalled as kstatus
                  defines them, and the state of the index's data.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              endpoints:
                description: Endpoints are the URLs of the protocols that are switched
                  on.
                properties:
                  a2a:
                    description: A2A is the A2A JSON-RPC endpoint.
                    type: string
                  agentCard:
                    description: AgentCard is the A2A agent card.
                    type: string
                  mcp:
                    description: MCP is the streamable HTTP endpoint.
                    type: string
                  mcpServerCard:
                    description: MCPServerCard is the MCP server card.
                    type: string
                  rest:
                    description: REST is the base of the REST routes.
                    type: string
                type: object
              networkSet:
                description: NetworkSet names the set in use, after its namespace
                  and a slash if that is another.
                type: string
              observedGeneration:
                description: ObservedGeneration is the generation of the spec that
                  this status describes.
                format: int64
                type: integer
              previousNetworkSet:
                description: PreviousNetworkSet names the set that the instance is
                  leaving, until its fronts and watchlists have moved.
                type: string
              publicKey:
                description: 'PublicKey is the public half of spec.signingKeyRef:
                  raw Ed25519, in base64url.'
                type: string
              replicas:
                description: Replicas counts the front Pods.
                format: int32
                type: integer
              selector:
                description: Selector matches the front Pods, for an autoscaler.
                type: string
              url:
                description: URL is the base of the endpoints.
                type: string
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: metadata.name must begin with a letter and hold at most 63 lower-case
            letters, digits and hyphens, since it names a Service
          rule: self.metadata.name.matches('^[a-z]([a-z0-9-]{0,61}[a-z0-9])?$')
    served: true
    storage: true
    subresources:
      scale:
        labelSelectorPath: .status.selector
        specReplicasPath: .spec.replicas
        statusReplicasPath: .status.replicas
      status: {}
