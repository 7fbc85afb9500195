// Package protocols tests the real operation table on every protocol, through a listener, against simulated chains.
// runtime/front tests the protocols' own machinery, on a table of its own.
package protocols
