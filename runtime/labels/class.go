package labels

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Class is what a label means for a verdict. A higher class is graver.
type Class uint8

// The classes. The saved copy holds their numbers.
const (
	// Other only names the address.
	Other Class = iota
	// Service pools the money of many customers, so a walk stops there.
	Service
	// Adverse counts against the address itself.
	Adverse
	// Root also counts against those who got its money.
	Root
)

func (c Class) String() string { return [...]string{"other", "service", "adverse", "root"}[c] }

// vocabulary holds GraphSense's concepts, and the words that other lists use for the same things.
// GraphSense files account_hack under hacking, but it marks the account that was broken into. Its market may
// be on the darknet, so that earns no service's trust.
var vocabulary = [...]string{
	Root: `hack hacker hacking service_hack exchange_hack bridge_hack defi_hack exploit exploiter attacker heist theft
		thief stolen stolen_funds stolen_coins drainer wallet_drainer crypto_drainer mixer coin_mixer crypto_mixer
		mixing mixing_service tumbler coinjoin`,
	Adverse: `abuse scam scammer fraud fraud_shop investment_fraud payment_card_fraud ponzi ponzi_scheme pyramid_scheme
		rug_pull honeypot pig_butchering phishing phisher phish_hack fake_phishing address_poisoning impersonation
		social_engineering account_hack compromised data_breach malware ransomware ransom extortion sextortion blackmail
		darknet darknet_market darknet_marketplace dark_web dark_market drugs weapons counterfeit financial_crime
		money_laundering cybercrime illicit malicious sanction sanctioned ofac black_list blacklisted block_list
		extremism terrorism terrorism_financing terrorist_financing violence murder torture human_trafficking
		sexual_abuse child_sexual_abuse csam`,
	Service: `service exchange cex centralized_exchange crypto_exchange dex decentralized_exchange otc broker bridge
		defi defi_dex defi_bridge defi_lending defi_derivative defi_staking defi_custody lending staking custodian
		custody wallet_service escrow escrow_wallet payment payment_processor payment_gateway merchant_services atm shop
		gambling casino betting mining_service mining_pool faucet hosting vpn`,
	Other: `other unknown none entity organization user individual perpetrator donation charity miner market marketplace
		wallet hot_wallet warm_wallet cold_wallet ico_wallet white_usage treasury issuer fund contract token defi_token
		dao defi_dao nft item collectible nameservice filesharing index messaging_service search_engine mention
		website_mention forum_mention ` + victimWords,
}

const victimWords = "victim hack_victim exploit_victim scam_victim phishing_victim hacked exploited"

var (
	classes = map[string]Class{}
	victims = map[string]bool{}
	// thiefName finds the thief whom a list has filed under the category of the service that was robbed.
	thiefName = regexp.MustCompile(`(?i)(^|[^a-z])(hack|hacker|exploit|exploiter|attacker|drainer|thief|theft|heist|stolen)s?([^a-z]|$)`)
)

func init() {
	for class, words := range vocabulary {
		for word := range strings.FieldsSeq(words) {
			classes[stem(word)] = Class(class)
		}
	}
	for word := range strings.FieldsSeq(victimWords) {
		victims[stem(word)] = true
	}
}

// stem makes "Mixing Services" and mixing_service the same word.
func stem(category string) string {
	return strings.TrimSuffix(strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, category), "s")
}

// classify picks the gravest of a label's categories. Each field may list several.
func classify(name string, fields []string) (category string, class Class, allKnown bool) {
	var words []string
	for _, field := range fields {
		words = append(words, strings.FieldsFunc(field, func(r rune) bool { return strings.ContainsRune(",;|/", r) })...)
	}
	// Beside "victim", an abuse says what was done to the address.
	victim := slices.ContainsFunc(words, func(word string) bool { return victims[stem(word)] })
	allKnown = true
	for _, word := range words {
		key := stem(word)
		c, known := classes[key]
		if key == "" || victim && c >= Adverse {
			continue
		}
		allKnown = allKnown && known
		if category == "" || c > class {
			category, class = word, c
		}
	}
	// A name is too weak a ground to blame an address, but enough to withhold trust.
	if class == Service && !victim && thiefName.MatchString(name) {
		class = Other
	}
	return strings.ToLower(clean(category)), class, allKnown
}
