package fair

import "syscall"

// yield lets a thread run that the kernel has queued behind this one. It would otherwise wait for the next tick,
// up to 4 ms, even with a core left free.
func yield() {
	_, _, _ = syscall.RawSyscall(syscall.SYS_SCHED_YIELD, 0, 0, 0) // it cannot fail
}
