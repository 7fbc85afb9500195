package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// ScannerInstance is a stablecoin scanner's endpoint, served over REST, A2A and MCP.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:subresource:scale:specpath=.spec.replicas,statuspath=.status.replicas,selectorpath=.status.selector
// +kubebuilder:resource:shortName=scanner
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Synced",type=string,JSONPath=`.status.conditions[?(@.type=="Synced")].status`
// +kubebuilder:printcolumn:name="URL",type=string,JSONPath=`.status.url`
// +kubebuilder:printcolumn:name="Card",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="CardVerified")].status`
// +kubebuilder:printcolumn:name="Set",type=string,priority=1,JSONPath=`.status.networkSet`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:validation:XValidation:rule="self.metadata.name.matches('^[a-z]([a-z0-9-]{0,61}[a-z0-9])?$')",message="metadata.name must begin with a letter and hold at most 63 lower-case letters, digits and hyphens, since it names a Service"
type ScannerInstance struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec ScannerInstanceSpec `json:"spec"`
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status ScannerInstanceStatus `json:"status,omitzero"`
}

// ScannerInstanceSpec says what to serve.
// +kubebuilder:validation:XValidation:rule="has(self.networks) || has(self.networkSetRef) || has(self.className)",fieldPath=".networks",message="give networks or networkSetRef, or a className that brings a set"
// +kubebuilder:validation:XValidation:rule="has(self.networkSetRef) || !has(self.networks) || self.networks.all(n, has(n.rpc)) || (has(self.className) && !self.networks.exists(n, has(n.rpc)))",fieldPath=".networks",message="every network needs at least one endpoint under rpc, unless networkSetRef is given"
// +kubebuilder:validation:XValidation:rule="!has(self.networkSetRef) || !has(self.networks) || !self.networks.exists(n, has(n.chainID) || has(n.rpc) || has(n.tokens) || has(n.customTokens) || has(n.history) || has(n.startBlock) || has(n.lookback) || has(n.staleAfter) || has(n.pollInterval) || has(n.everyBlock))",fieldPath=".networks",message="beside networkSetRef a network has only a name; the set holds its other settings"
// +kubebuilder:validation:XValidation:rule="!has(self.networkSetRef) || !has(self.sanctions)",fieldPath=".sanctions",message="beside networkSetRef this belongs on the set"
// +kubebuilder:validation:XValidation:rule="!has(self.networkSetRef) || !has(self.labels)",fieldPath=".labels",message="beside networkSetRef this belongs on the set"
// +kubebuilder:validation:XValidation:rule="!has(self.networkSetRef) || !has(self.screening)",fieldPath=".screening",message="beside networkSetRef this belongs on the set"
// +kubebuilder:validation:XValidation:rule="!has(self.networkSetRef) || !has(self.watchlists)",fieldPath=".watchlists",message="beside networkSetRef this belongs on the set"
// +kubebuilder:validation:XValidation:rule="!has(self.networkSetRef) || !has(self.storage)",fieldPath=".storage",message="beside networkSetRef this belongs on the set"
// +kubebuilder:validation:XValidation:rule="!has(self.networkSetRef) || !has(self.backup)",fieldPath=".backup",message="beside networkSetRef this belongs on the set"
// +kubebuilder:validation:XValidation:rule="!has(self.networkSetRef) || !has(self.restore)",fieldPath=".restore",message="beside networkSetRef this belongs on the set"
// +kubebuilder:validation:XValidation:rule="!has(self.networkSetRef) || !has(self.indexResources)",fieldPath=".indexResources",message="beside networkSetRef this belongs on the set, as resources"
// +kubebuilder:validation:XValidation:rule="has(self.networkSetRef) || has(oldSelf.networkSetRef) || (has(self.storage) && has(self.storage.className) ? self.storage.className : '-') == (has(oldSelf.storage) && has(oldSelf.storage.className) ? oldSelf.storage.className : '-')",fieldPath=".storage.className",message="a volume cannot change its class"
// +kubebuilder:validation:XValidation:rule="!has(self.networkSetRef) || !has(self.indexScheduling)",fieldPath=".indexScheduling",message="beside networkSetRef this belongs on the set, as scheduling"
// +kubebuilder:validation:XValidation:rule="!has(self.networkSetRef) || !has(self.egress)",fieldPath=".egress",message="beside networkSetRef this belongs on the set"
// +kubebuilder:validation:XValidation:rule="!has(self.networkSetRef) || !has(self.networkPolicy)",fieldPath=".networkPolicy",message="beside networkSetRef this belongs on the set"
// +kubebuilder:validation:XValidation:rule="!has(self.expose) || has(self.className) || has(self.expose.host)",fieldPath=".expose.host",message="give a host, or a className that brings one"
// +kubebuilder:validation:XValidation:rule="!has(self.expose) || has(self.className) || has(self.expose.ingress) || has(self.expose.httpRoute)",fieldPath=".expose.ingress",message="give either ingress or httpRoute"
// +kubebuilder:validation:XValidation:rule="!has(self.expose) || has(self.className) || has(self.trustedProxies)",fieldPath=".trustedProxies",message="an exposed instance must name the ranges of its ingress controller or Gateway, or all clients would share one rate limit"
type ScannerInstanceSpec struct {
	// ClassName is the ScannerClass whose defaults and ceilings apply. Default: the namespace's default class, if it has one.
	// +optional
	ClassName DNSName `json:"className,omitempty"`

	// Networks are the chains to index and serve. Beside networkSetRef they hold names only,
	// and pick from the set's networks; the default is then all of them.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	// +listType=map
	// +listMapKey=name
	// +optional
	Networks []Network `json:"networks,omitempty"`

	// NetworkSetRef shares the index of a ScannerNetworkSet.
	// Default: an instance with RPC endpoints owns a private set of its own name, and one without uses its class's.
	// +optional
	NetworkSetRef *NetworkSetRef `json:"networkSetRef,omitempty"`

	// Sanctions says where the OFAC list comes from. Default: OFAC's own file.
	// +optional
	Sanctions *Sanctions `json:"sanctions,omitempty"`

	// Labels says where attribution lists come from. Default: no labels.
	// +optional
	Labels *Labels `json:"labels,omitempty"`

	// Screening holds the thresholds of the verdicts.
	// +optional
	Screening *Screening `json:"screening,omitempty"`

	// Watchlists bounds the rules, and where their webhooks may go.
	// +optional
	Watchlists *Watchlists `json:"watchlists,omitempty"`

	// Backup schedules copies of the ledgers and the watchlists. Default: none.
	// +optional
	Backup *Backup `json:"backup,omitempty"`

	// Restore fills a new volume from a backup. Default: it starts empty.
	// +optional
	Restore *Restore `json:"restore,omitempty"`

	// Storage is the volume of the private index, and where its ledger is.
	// +optional
	Storage *Storage `json:"storage,omitempty"`

	// Card is what the agent card and the MCP server card say of the instance.
	// +optional
	Card Card `json:"card,omitzero"`

	// A2A configures the A2A endpoint.
	// +optional
	A2A A2A `json:"a2a,omitzero"`

	// MCP configures the MCP endpoint.
	// +optional
	MCP MCP `json:"mcp,omitzero"`

	// RateLimits is the budget of one client.
	// +optional
	RateLimits RateLimits `json:"rateLimits,omitzero"`

	// TrustedProxies are the peers whose X-Forwarded-For names the client. An empty list says that there are none.
	// Default: the header is not read, so all who come through one proxy share a budget.
	// +kubebuilder:validation:MaxItems=256
	// +listType=set
	// +optional
	TrustedProxies []CIDR `json:"trustedProxies,omitzero"`

	// Access is Public, or KeyRequired to close every operation to callers with no service key. Default: Public.
	// +optional
	Access Access `json:"access,omitempty"`

	// ServiceKeys are the bearer keys that callers may present. Default: none, and watchlists are off.
	// +kubebuilder:validation:MaxItems=64
	// +listType=map
	// +listMapKey=name
	// +optional
	ServiceKeys []ServiceKey `json:"serviceKeys,omitempty"`

	// SigningKeyRef holds an Ed25519 private key in PKCS#8, which signs the agent card, and answers on request.
	// Default: nothing is signed.
	// +optional
	SigningKeyRef *SecretKeyRef `json:"signingKeyRef,omitempty"`

	// Expose routes a host name to the instance, and needs trustedProxies. Default: only the Service.
	// +optional
	Expose *Expose `json:"expose,omitempty"`

	// PublicURL is where clients reach the instance, and the base of every URL in the cards and the status.
	// Default: the exposed host, else the Service's address.
	// +kubebuilder:validation:Pattern=`^https?://[^\s/?#@]+(/[^\s?#]*)?$`
	// +kubebuilder:validation:MaxLength=512
	// +optional
	PublicURL string `json:"publicURL,omitempty"`

	// Replicas is the number of front Pods. Leave it out where an autoscaler sets it.
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000
	// +optional
	Replicas int32 `json:"replicas,omitempty"`

	// Image is the image of the front and of the private index. Default: the one released with the operator.
	// +optional
	Image Image `json:"image,omitempty"`

	// Resources are those of each front Pod. Default: requests of 10m CPU and 32Mi, and no limits.
	// +optional
	Resources *Resources `json:"resources,omitempty"`

	// IndexResources are those of the private index. Default: requests of 100m CPU and 256Mi, and no limits.
	// +optional
	IndexResources *Resources `json:"indexResources,omitempty"`

	// Scheduling says where the fronts may run.
	// +optional
	Scheduling *Scheduling `json:"scheduling,omitempty"`

	// IndexScheduling says where the private index may run.
	// +optional
	IndexScheduling *Scheduling `json:"indexScheduling,omitempty"`

	// ImagePullSecrets hold the credentials of a private registry.
	// +kubebuilder:validation:MaxItems=8
	// +listType=map
	// +listMapKey=name
	// +optional
	ImagePullSecrets []LocalRef `json:"imagePullSecrets,omitempty"`

	// Egress holds a custom CA and an HTTP proxy for the private index.
	// +optional
	Egress *Egress `json:"egress,omitempty"`

	// NetworkPolicy admits only fronts, the operator and monitoring to the private index. Default: true.
	// +optional
	NetworkPolicy *bool `json:"networkPolicy,omitempty"`

	// Monitoring says who scrapes the metrics of the fronts and the private index.
	// +optional
	Monitoring Monitoring `json:"monitoring,omitzero"`

	// Suspend stops the operator from changing any child, those of the private index included.
	// Pods go on serving, with the keys that they have.
	// +optional
	Suspend bool `json:"suspend,omitempty"`
}

// Card describes the instance to agents.
type Card struct {
	// Name is the agent's name. Default: Stablecoin Scanner.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=100
	// +optional
	Name string `json:"name,omitempty"`

	// Description says what the agent is for. Default: one general sentence.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=2048
	// +optional
	Description string `json:"description,omitempty"`

	// Version is the agent's version, and the MCP server's. Default: 1.4.0.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=64
	// +optional
	Version string `json:"version,omitempty"`

	// DocumentationURL points to a manual of your own.
	// +optional
	DocumentationURL URL `json:"documentationURL,omitempty"`

	// IconURL points to the agent's icon.
	// +optional
	IconURL URL `json:"iconURL,omitempty"`

	// Provider is who runs the instance.
	// +optional
	Provider *Provider `json:"provider,omitempty"`

	// Extensions are added to the agent card as data. They change no behaviour.
	// +kubebuilder:validation:MaxItems=16
	// +listType=map
	// +listMapKey=uri
	// +optional
	Extensions []Extension `json:"extensions,omitempty"`
}

// Provider is who runs an instance.
type Provider struct {
	// Organization is the provider's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=200
	Organization string `json:"organization"`

	// URL is the provider's website.
	URL URL `json:"url"`
}

// Extension is a data-only extension of the agent card.
type Extension struct {
	// URI identifies the extension.
	// +kubebuilder:validation:Pattern=`^[A-Za-z][A-Za-z0-9+.-]*:\S+$`
	// +kubebuilder:validation:MaxLength=512
	URI string `json:"uri"`

	// Description says how the agent uses the extension.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Description string `json:"description,omitempty"`

	// Params is any JSON object.
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	Params *runtime.RawExtension `json:"params,omitempty"`
}

// A2A configures the A2A endpoint.
type A2A struct {
	// Enabled serves the endpoint. Default: true.
	// +optional
	Enabled *bool `json:"enabled,omitempty"`

	// Versions are the protocol versions served: "1.0", and "0.3" for older clients. Default: "1.0" alone.
	// +kubebuilder:validation:MaxItems=2
	// +kubebuilder:validation:items:Enum="1.0";"0.3"
	// +kubebuilder:validation:XValidation:rule="'1.0' in self",message="must include 1.0; set enabled to false to switch A2A off"
	// +listType=set
	// +optional
	Versions []string `json:"versions,omitempty"`
}

// MCP configures the MCP endpoint.
type MCP struct {
	// Enabled serves the endpoint and the server card. Default: true.
	// +optional
	Enabled *bool `json:"enabled,omitempty"`

	// ServerName is the name in serverInfo. Default: stablescan.
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9._-]+$`
	// +kubebuilder:validation:MaxLength=64
	// +optional
	ServerName string `json:"serverName,omitempty"`

	// AllowedOrigins are the browser origins admitted beside that of publicURL, such as https://app.example.
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:Pattern=`^https?://[^\s/?#@*]+$`
	// +kubebuilder:validation:items:MaxLength=270
	// +listType=set
	// +optional
	AllowedOrigins []string `json:"allowedOrigins,omitempty"`
}

// RateLimits is the budget of one client. REST and A2A share it; MCP has its own of the same size.
type RateLimits struct {
	// PublicPerMinute is the sustained rate. Default: 1200.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000000000
	// +optional
	PublicPerMinute int32 `json:"publicPerMinute,omitempty"`

	// Burst is how many requests may come at once. Default: 40.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000000000
	// +optional
	Burst int32 `json:"burst,omitempty"`
}

// ScannerInstanceStatus says whether and where the instance is served.
type ScannerInstanceStatus struct {
	Progress `json:",inline"`

	// URL is the base of the endpoints.
	// +optional
	URL string `json:"url,omitempty"`

	// Endpoints are the URLs of the protocols that are switched on.
	// +optional
	Endpoints Endpoints `json:"endpoints,omitzero"`

	// CardDigest is the SHA-256 of the agent card as it was last checked or, where A2A is off, of the MCP server card.
	// +optional
	CardDigest string `json:"cardDigest,omitempty"`

	// PublicKey is the public half of spec.signingKeyRef: raw Ed25519, in base64url.
	// +optional
	PublicKey string `json:"publicKey,omitempty"`

	// Replicas counts the front Pods.
	// +optional
	Replicas int32 `json:"replicas,omitempty"`

	// Selector matches the front Pods, for an autoscaler.
	// +optional
	Selector string `json:"selector,omitempty"`

	// NetworkSet names the set in use, after its namespace and a slash if that is another.
	// +optional
	NetworkSet string `json:"networkSet,omitempty"`

	// PreviousNetworkSet names the set that the instance is leaving, until its fronts and watchlists have moved.
	// +optional
	PreviousNetworkSet string `json:"previousNetworkSet,omitempty"`

	// ClassName names the class in force.
	// +optional
	ClassName string `json:"className,omitempty"`
}

// Endpoints are where each protocol is served.
type Endpoints struct {
	// REST is the base of the REST routes.
	// +optional
	REST string `json:"rest,omitempty"`
	// A2A is the A2A JSON-RPC endpoint.
	// +optional
	A2A string `json:"a2a,omitempty"`
	// AgentCard is the A2A agent card.
	// +optional
	AgentCard string `json:"agentCard,omitempty"`
	// MCP is the streamable HTTP endpoint.
	// +optional
	MCP string `json:"mcp,omitempty"`
	// MCPServerCard is the MCP server card.
	// +optional
	MCPServerCard string `json:"mcpServerCard,omitempty"`
}

// ScannerInstanceList is a list of instances.
// +kubebuilder:object:root=true
type ScannerInstanceList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []ScannerInstance `json:"items"`
}
