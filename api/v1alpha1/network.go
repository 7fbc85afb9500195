package v1alpha1

// Span is a whole number with one unit: ms, s, m, h or d.
// +kubebuilder:validation:Pattern=`^[1-9][0-9]{0,4}(ms|s|m|h|d)$`
// +kubebuilder:validation:MaxLength=7
type Span string

// Reach is how far back to go: a whole number with one unit (s, m, h or d), or all.
// +kubebuilder:validation:Pattern=`^(all|[1-9][0-9]{0,4}(s|m|h|d))$`
// +kubebuilder:validation:MaxLength=6
type Reach string

// All is the Reach with no limit.
const All Reach = "all"

// URL is an absolute http or https URL.
// +kubebuilder:validation:Pattern=`^https?://[^\s/?#]+([/?#]\S*)?$`
// +kubebuilder:validation:MaxLength=2048
type URL string

// Network is one chain to index.
// +kubebuilder:validation:XValidation:rule="!has(self.rpc) || has(self.chainID) || self.name in ['ethereum', 'optimism', 'bnb-chain', 'base', 'arbitrum', 'tron', 'solana']",fieldPath=".name",message="unknown network: use ethereum, optimism, bnb-chain, base, arbitrum, tron or solana, or give chainID to define another EVM network"
// +kubebuilder:validation:XValidation:rule="!has(self.startBlock) || !has(self.history) || self.history == 'all'",fieldPath=".startBlock",message="give startBlock or a span in history, not both"
// +kubebuilder:validation:XValidation:rule="!has(self.everyBlock) || !self.everyBlock || self.name == 'solana'",fieldPath=".everyBlock",message="only solana has this setting; other networks always read every block"
type Network struct {
	// Name is ethereum, optimism, bnb-chain, base, arbitrum, tron or solana, or any other name beside chainID.
	// +kubebuilder:validation:Pattern=`^[a-z]([a-z0-9-]*[a-z0-9])?$`
	// +kubebuilder:validation:MaxLength=32
	Name string `json:"name"`

	// ChainID defines an EVM network that is not built in. Such a network needs customTokens.
	// +kubebuilder:validation:Minimum=1
	// +optional
	ChainID int64 `json:"chainID,omitempty"`

	// RPC lists the network's nodes.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=8
	// +listType=atomic
	// +optional
	RPC []Endpoint `json:"rpc,omitempty"`

	// Tokens are the symbols of the built-in stablecoins to index. Default: all that are known on the network.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=32
	// +listType=set
	// +optional
	Tokens []string `json:"tokens,omitempty"`

	// CustomTokens are indexed beside the built-in ones.
	// +kubebuilder:validation:MaxItems=64
	// +listType=map
	// +listMapKey=symbol
	// +optional
	CustomTokens []Token `json:"customTokens,omitempty"`

	// History is how long transfers are kept, such as 30d or 12h, or all. Default: 30d, or all beside startBlock.
	// +optional
	History Reach `json:"history,omitempty"`

	// StartBlock keeps every transfer from this block on.
	// +kubebuilder:validation:Minimum=0
	// +optional
	StartBlock *int64 `json:"startBlock,omitempty"`

	// Lookback is how far back payments from and to listed addresses are sought. Default: all.
	// +optional
	Lookback Reach `json:"lookback,omitempty"`

	// StaleAfter is the age of the newest indexed block past which no verdict is clean. Default: 5m.
	// +optional
	StaleAfter Span `json:"staleAfter,omitempty"`

	// PollInterval is the wait between looks at the head. Default: derived from the block time.
	// +optional
	PollInterval Span `json:"pollInterval,omitempty"`

	// EveryBlock makes Solana read every block, which is over 200,000 calls a day.
	// Default: an address is filled in when it is asked about.
	// +optional
	EveryBlock *bool `json:"everyBlock,omitempty"`
}

// Endpoint is one RPC node.
// +kubebuilder:validation:XValidation:rule="has(self.url) != has(self.urlFrom)",fieldPath=".url",message="give exactly one of url and urlFrom"
type Endpoint struct {
	// URL is the node's address. Use urlFrom for one that holds an API key.
	// +optional
	URL URL `json:"url,omitempty"`

	// URLFrom reads the node's address from a Secret.
	// +optional
	URLFrom *SecretKeyRef `json:"urlFrom,omitempty"`

	// Headers are sent with every request.
	// +kubebuilder:validation:MaxItems=8
	// +listType=map
	// +listMapKey=name
	// +optional
	Headers []Header `json:"headers,omitempty"`

	// RequestsPerSecond caps the calls sent to the node; each member of a batch counts. Default: no cap.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000000000
	// +optional
	RequestsPerSecond int32 `json:"requestsPerSecond,omitempty"`
}

// Header is an HTTP header of RPC requests.
// +kubebuilder:validation:XValidation:rule="has(self.value) != has(self.valueFrom)",fieldPath=".value",message="give exactly one of value and valueFrom"
type Header struct {
	// Name is the header's name, such as TRON-PRO-API-KEY.
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9_-]+$`
	// +kubebuilder:validation:MaxLength=128
	Name string `json:"name"`

	// Value is the header's value. Use valueFrom for an API key.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=2048
	// +optional
	Value string `json:"value,omitempty"`

	// ValueFrom reads the value from a Secret.
	// +optional
	ValueFrom *SecretKeyRef `json:"valueFrom,omitempty"`
}

// Token defines a stablecoin that is not built in.
type Token struct {
	// Symbol names the token in requests and answers.
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9][A-Za-z0-9._-]*$`
	// +kubebuilder:validation:MaxLength=32
	Symbol string `json:"symbol"`

	// Address is the contract, or on Solana the mint. Quote a 0x address, or YAML may read it as a number.
	// +kubebuilder:validation:Pattern=`^(0x[0-9a-fA-F]{40}|[1-9A-HJ-NP-Za-km-z]{32,44})$`
	// +kubebuilder:validation:MaxLength=44
	Address string `json:"address"`

	// Decimals is the number of digits in the token's minor unit.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=36
	Decimals int32 `json:"decimals"`

	// Currency is the ISO 4217 code of the peg. Default: USD.
	// +kubebuilder:validation:Pattern=`^[A-Z]{3}$`
	// +kubebuilder:validation:MaxLength=3
	// +optional
	Currency string `json:"currency,omitempty"`

	// Issuer is who issues the token. Default: the symbol.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	Issuer string `json:"issuer,omitempty"`

	// FirstBlock is at or before the contract's creation, and ends searches of its past. Default: 0.
	// +kubebuilder:validation:Minimum=0
	// +optional
	FirstBlock int64 `json:"firstBlock,omitempty"`

	// Freeze names the issuer families whose freeze events the contract emits, or none if it cannot freeze.
	// Default: unknown. Solana tokens always use spl.
	// +kubebuilder:validation:MaxItems=8
	// +kubebuilder:validation:XValidation:rule="size(self) == 1 || !('none' in self)",message="none cannot stand beside another scheme"
	// +listType=set
	// +optional
	Freeze []FreezeScheme `json:"freeze,omitempty"`
}

// FreezeScheme names a family of freeze events.
// +kubebuilder:validation:Enum=none;tether;usdt0;circle;paxos;tusd;usd1;rlusd;spl
type FreezeScheme string

// LocalRef names an object in the same namespace.
type LocalRef struct {
	// Name is the object's name.
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$`
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
}

// SecretKeyRef names one key of a Secret in the same namespace. Space around its value is ignored.
type SecretKeyRef struct {
	LocalRef `json:",inline"`

	// Key is the key in the Secret's data.
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9._-]+$`
	// +kubebuilder:validation:MaxLength=253
	Key string `json:"key"`
}
