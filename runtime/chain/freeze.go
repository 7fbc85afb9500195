package chain

// FreezeScheme names a family of freeze events.
type FreezeScheme string

// The schemes. NoFreeze is only for a token whose source shows no freeze function.
const (
	NoFreeze     FreezeScheme = "none"
	TetherFreeze FreezeScheme = "tether"
	USDT0Freeze  FreezeScheme = "usdt0"
	CircleFreeze FreezeScheme = "circle"
	PaxosFreeze  FreezeScheme = "paxos"
	TUSDFreeze   FreezeScheme = "tusd"
	USD1Freeze   FreezeScheme = "usd1"
	RLUSDFreeze  FreezeScheme = "rlusd"
	SPLFreeze    FreezeScheme = "spl"
)

// Freezable reports whether the token logs freezes in a way that we can read.
func (t *Token) Freezable() bool { return len(t.Freeze) > 0 && t.Freeze[0] != NoFreeze }

// HasFreezeLog reports whether the token's freezes can be searched for. Solana's cannot: they come with the
// transfers that are read, and the present state is read from accounts.
func (t *Token) HasFreezeLog() bool { return t.Freezable() && t.Freeze[0] != SPLFreeze }

// ActEvent is how one event tells of an act. Arguments count from 1, and 0 is none.
type ActEvent struct {
	Signature       string
	Action          Action
	Subject, Amount int
	// Flag is an argument that turns the freeze into an unfreeze when it is false.
	Flag int
}

// scheme is one issuer family's way of freezing.
type scheme struct {
	events []ActEvent
	getter string
}

func freezeEvents(freeze, unfreeze string, subject int, more ...ActEvent) []ActEvent {
	return append(more, ActEvent{Signature: freeze, Action: Freeze, Subject: subject},
		ActEvent{Signature: unfreeze, Action: Unfreeze, Subject: subject})
}

func seizeEvent(signature string, amount int) ActEvent {
	return ActEvent{Signature: signature, Action: Seize, Subject: 1, Amount: amount}
}

var schemes = map[FreezeScheme]scheme{
	TetherFreeze: {
		freezeEvents("AddedBlackList(address)", "RemovedBlackList(address)", 1, seizeEvent("DestroyedBlackFunds(address,uint256)", 2)),
		"isBlackListed(address)",
	},
	USDT0Freeze: {
		freezeEvents("BlockPlaced(address)", "BlockReleased(address)", 1, seizeEvent("DestroyedBlockedFunds(address,uint256)", 2)),
		"isBlocked(address)",
	},
	CircleFreeze: {freezeEvents("Blacklisted(address)", "UnBlacklisted(address)", 1), "isBlacklisted(address)"},
	// Paxos renamed its events when it upgraded its proxies, so a token has logs of both kinds.
	PaxosFreeze: {
		append(freezeEvents("AddressFrozen(address)", "AddressUnfrozen(address)", 1),
			freezeEvents("FreezeAddress(address)", "UnfreezeAddress(address)", 1, seizeEvent("FrozenAddressWiped(address)", 0))...),
		"isFrozen(address)",
	},
	TUSDFreeze: {events: []ActEvent{
		{Signature: "Blacklisted(address,bool)", Action: Freeze, Subject: 1, Flag: 2},
		seizeEvent("WipeBlacklistedAccount(address,uint256)", 2),
	}},
	USD1Freeze:  {freezeEvents("Freeze(address,address)", "Unfreeze(address,address)", 2), "frozen(address)"},
	RLUSDFreeze: {freezeEvents("AccountPaused(address)", "AccountUnpaused(address)", 1), "accountPaused(address)"},
	SPLFreeze:   {events: freezeEvents("FreezeAccount", "ThawAccount", 0)},
}

// Events lists the events, or on Solana the instructions, that tell of the scheme's acts.
func (s FreezeScheme) Events() []ActEvent { return schemes[s].events }

// Getter is the signature of the function that tells whether an address is frozen now; empty if there is none.
func (s FreezeScheme) Getter() string { return schemes[s].getter }
