package geth_test

import (
	"encoding/binary"
	"slices"

	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/core/vm/program"
	"github.com/ethereum/go-ethereum/crypto"
)

// code emits instructions. An expression leaves one word on the stack, and a statement none.
type code func(*program.Program)

// op applies an instruction to its operands, the first of them on top. An operand is code or a constant.
func op(instruction vm.OpCode, operands ...any) code {
	return func(p *program.Program) {
		for _, operand := range slices.Backward(operands) {
			if c, ok := operand.(code); ok {
				c(p)
			} else {
				p.Push(operand)
			}
		}
		p.Op(instruction)
	}
}

func do(statements ...code) code {
	return func(p *program.Program) {
		for _, s := range statements {
			s(p)
		}
	}
}

func when(condition code, body ...code) code {
	return func(p *program.Program) {
		op(vm.ISZERO, condition)(p)
		target := p.Size() + 1
		p.Op(vm.PUSH2).Append([]byte{0, 0}).Op(vm.JUMPI)
		do(body...)(p)
		bytecode := p.Bytes()
		binary.BigEndian.PutUint16(bytecode[target:], uint16(len(bytecode)))
		p.SetBytes(bytecode)
		p.Op(vm.JUMPDEST)
	}
}

func refuse(condition code) code { return when(condition, op(vm.REVERT, 0, 0)) }

func arg(i int) code { return op(vm.CALLDATALOAD, 4+32*i) }

func selector(signature string) []byte { return crypto.Keccak256([]byte(signature))[:4] }

func function(signature string, body ...code) code {
	return when(op(vm.EQ, op(vm.SHR, 224, op(vm.CALLDATALOAD, 0)), selector(signature)), do(body...), op(vm.STOP))
}

func toMemory(words ...any) code {
	var stores []code
	for i, word := range words {
		stores = append(stores, op(vm.MSTORE, 32*i, word))
	}
	return do(stores...)
}

func give(words ...any) code { return do(toMemory(words...), op(vm.RETURN, 0, 32*len(words))) }

// emit logs an event whose first so many arguments are indexed.
func emit(signature string, indexed int, args ...any) code {
	operands := append([]any{0, 32 * (len(args) - indexed), crypto.Keccak256([]byte(signature))}, args[:indexed]...)
	return do(toMemory(args[indexed:]...), op(vm.LOG1+vm.OpCode(indexed), operands...))
}

// mapping is a table in storage, for keys of up to 248 bits.
type mapping int

func (m mapping) slot(key any) code       { return op(vm.OR, op(vm.SHL, 248, int(m)), key) }
func (m mapping) get(key any) code        { return op(vm.SLOAD, m.slot(key)) }
func (m mapping) set(key, value any) code { return op(vm.SSTORE, m.slot(key), value) }
func (m mapping) add(key, value any) code { return m.set(key, op(vm.ADD, m.get(key), value)) }

var caller = op(vm.CALLER)

// creation wraps functions into the code that deploys them. A call that fits none of them reverts.
func creation(functions ...code) []byte {
	p := program.New()
	do(do(functions...), op(vm.REVERT, 0, 0))(p)
	return program.New().ReturnViaCodeCopy(p.Bytes()).Bytes()
}

// tokenContract logs as Tether's does on Ethereum. Anyone may mint, and only the owner may blacklist and seize.
func tokenContract(owner []byte) []byte {
	const balances, blacklist mapping = 1, 2
	onlyOwner := refuse(op(vm.XOR, caller, owner))
	const transfer = "Transfer(address,address,uint256)"
	return creation(
		function("mint(address,uint256)", balances.add(arg(0), arg(1)), emit(transfer, 2, 0, arg(0), arg(1))),
		function("transfer(address,uint256)",
			refuse(op(vm.LT, balances.get(caller), arg(1))),
			balances.add(caller, op(vm.SUB, 0, arg(1))), balances.add(arg(0), arg(1)), emit(transfer, 2, caller, arg(0), arg(1)),
			// Checked last, so that the node has a log to take back.
			refuse(blacklist.get(caller))),
		function("approve(address,uint256)", emit("Approval(address,address,uint256)", 2, caller, arg(0), arg(1))),
		function("balanceOf(address)", give(balances.get(arg(0)))),
		function("addBlackList(address)", onlyOwner, blacklist.set(arg(0), 1), emit("AddedBlackList(address)", 0, arg(0))),
		function("destroyBlackFunds(address)", onlyOwner,
			emit("DestroyedBlackFunds(address,uint256)", 0, arg(0), balances.get(arg(0))), balances.set(arg(0), 0)),
	)
}

// walletContract logs and answers as a MultiSigWallet does, for calls with one argument.
// Any two confirmations execute a proposal.
func walletContract() []byte {
	const count, destinations, selectors, arguments, confirmations mapping = 1, 2, 3, 4, 5
	const required = 2
	confirm := func(id code) code {
		return do(confirmations.add(id, 1), emit("Confirmation(address,uint256)", 2, caller, id),
			when(op(vm.EQ, confirmations.get(id), required),
				toMemory(selectors.get(id), arguments.get(id)),
				refuse(op(vm.ISZERO, op(vm.CALL, op(vm.GAS), destinations.get(id), 0, 28, 36, 0, 0))),
				emit("Execution(uint256)", 1, id)))
	}
	next, id := count.get(0), arg(0)
	return creation(
		function("submit(address,uint32,address)",
			destinations.set(next, arg(0)), selectors.set(next, arg(1)), arguments.set(next, arg(2)),
			emit("Submission(uint256)", 1, next), confirm(next), count.add(0, 1)),
		function("confirmTransaction(uint256)", confirm(id)),
		function("required()", give(required)),
		function("transactions(uint256)", give(
			destinations.get(id), 0, 0x80, op(vm.GT, confirmations.get(id), required-1), 36,
			op(vm.OR, op(vm.SHL, 224, selectors.get(id)), op(vm.SHR, 32, arguments.get(id))), op(vm.SHL, 224, arguments.get(id)))),
	)
}
