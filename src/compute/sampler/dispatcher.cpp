#include "compute/sampler/dispatcher.hpp"

#include <link.h>
#include <sys/syscall.h>

#include <cerrno>
#include <utility>

#include "compute/sampler/code_cache.hpp"

namespace mpiemu::compute::sampler {

// The program's, as mpiemu_dispatch pushes them. The others are saved by whoever changes them.
struct Registers {
  Word rbx, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax, flags, rip;
};

extern "C" {
[[gnu::visibility("hidden")]] void mpiemu_enter(Exit* first);
[[gnu::visibility("hidden")]] void mpiemu_leave();
[[gnu::visibility("hidden")]] void mpiemu_miss();
[[gnu::visibility("hidden")]] void mpiemu_dispatch();
[[gnu::visibility("hidden"), gnu::used]] void mpiemu_go_on(Registers& registers) noexcept;
}

// The 128 bytes below the stack pointer are the program's, and its stack may be small. State 0xE7 is x87, SSE, AVX and
// AVX-512; our code gets it fresh, since the program may have floating-point traps on.
asm(R"(
  .intel_syntax noprefix
  .pushsection .rodata
  .balign 64
.Lfresh_state:
  .zero 24
  .long 0x1F80
  .zero 2688 - 28
  .popsection
  .pushsection .bss
  .balign 64
  .zero 1 << 20
.Lown_stack_top:
  .popsection
  .pushsection .text
mpiemu_leave:
  ret
mpiemu_enter:
  pop QWORD PTR [rdi]
  mov rax, rdi
  jmp mpiemu_dispatch
mpiemu_miss:
  mov eax, 0
mpiemu_dispatch:
  lea rsp, [rsp - 128 - 8]
  pushfq
  .irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11, rbx
  push \register
  .endr
  cld
  mov rbx, rsp
  lea rsp, [rip + .Lown_stack_top - 2688]
  lea rdi, [rsp + 512]
  mov ecx, 8
  xor eax, eax
  rep stosq
  mov eax, 0xE7
  xor edx, edx
  xsave64 [rsp]
  xrstor64 [rip + .Lfresh_state]
  mov rdi, rbx
  call mpiemu_go_on
  mov eax, 0xE7
  xor edx, edx
  xrstor64 [rsp]
  mov rsp, rbx
  .irp register, rbx, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax
  pop \register
  .endr
  popfq
  ret 128
  .popsection
  .att_syntax
)");

namespace {

thread_local constinit Slots slots{};

// Whether a system call leaves the thread, its variables and the program's code as they are.
bool is_harmless(const Registers& call) {
  switch (call.rax) {
    case SYS_mmap:
    case SYS_mprotect: return (call.rdx & PROT_EXEC) == 0;
    case SYS_clone:
    case SYS_clone3:
    case SYS_fork:
    case SYS_vfork:
    case SYS_rt_sigreturn:
    case SYS_arch_prctl: return false;
    default: return true;
  }
}

// Grows whenever a library is loaded or unloaded.
Word module_changes() {
  Word changes = 0;
  const auto read = [](dl_phdr_info* info, std::size_t /*size*/, void* sum) {
    *static_cast<Word*>(sum) = info->dlpi_adds + info->dlpi_subs;
    return 1;
  };
  dl_iterate_phdr(read, &changes);
  return changes;
}

class Dispatcher {
 public:
  bool prepare(Supervisor& supervisor, Slice first) {
    if (supervisor_ != nullptr || !__builtin_cpu_supports("avx")) return false;
    slots.miss = mpiemu_miss;
    slots.dispatcher = mpiemu_dispatch;
    const Word changes = module_changes();
    if (std::exchange(module_changes_, changes) != changes || owner_ != &slots) {
      for (const bool records : {false, true})
        cache_for(records).emplace(Translation{slots, records, reinterpret_cast<Address>(mpiemu_leave)});
    }
    owner_ = &slots;
    supervisor_ = &supervisor;
    is_interrupted_ = false;
    begin(first);
    return true;
  }

  // A signal's handler runs in the program's own code, and has asked to leave.
  void interrupt() { is_interrupted_ = supervisor_ != nullptr; }

  void go_on(Registers& registers) {
    Exit exit{slots.target, nullptr};
    if (registers.rax != 0) exit = *reinterpret_cast<const Exit*>(registers.rax);
    if (registers.rax == 0) registers.rcx = slots.saved_rcx;
    registers.rax = slots.saved_rax;
    registers.rip = exit.target;
    if (is_interrupted_) return static_cast<void>(supervisor_ = nullptr);

    const auto blocks = static_cast<Count>(blocks_left_ - slots.blocks_left);
    supervisor_->pause(slots.blocks_left == 0 ? 0 : std::max<Count>(blocks, 1), is_at_system_call_);
    if (slots.blocks_left == 0) {
      begin(report());
      exit.branch = nullptr;  // it may belong to the other cache
    }
    is_at_system_call_ = is_system_call(exit.target);
    blocks_left_ = slots.blocks_left;
    const bool may_go_on = slice_.blocks > 0 && (!is_at_system_call_ || is_harmless(registers));
    if (const std::byte* const entry = may_go_on ? cache_for(slice_.records)->follow(exit) : nullptr) {
      registers.rip = reinterpret_cast<Word>(entry);
      return supervisor_->resume();
    }
    if (slice_.blocks > 0) report();
    std::exchange(supervisor_, nullptr)->ended();
  }

 private:
  std::optional<CodeCache>& cache_for(bool records) { return caches_[records ? 1 : 0]; }

  void begin(Slice slice) {
    slice_ = slice;
    blocks_left_ = slots.blocks_left = slice.blocks;
    slots.cursor = accesses_;
    slots.lookup = cache_for(slice.records)->lookup();
  }

  Slice report() {
    return supervisor_->ran({slice_.blocks - static_cast<Count>(slots.blocks_left), slice_.records},
                            {accesses_, slots.cursor});
  }

  Supervisor* supervisor_ = nullptr;  // while in translation
  const Slots* owner_ = nullptr;
  bool is_interrupted_ = false;
  bool is_at_system_call_ = false;
  Word blocks_left_ = 0;  // when the program last went on
  Slice slice_;
  Word module_changes_ = 0;
  Word* accesses_ = KernelPages::zeros<Word>(most_recording_blocks * most_words);
  std::array<std::optional<CodeCache>, 2> caches_;
};

// Never destroyed, since the program's exit may run in translation.
Dispatcher& dispatcher() {
  static Dispatcher& only = *new Dispatcher;
  return only;
}

}  // namespace

void mpiemu_go_on(Registers& registers) noexcept {
  const int error = errno;
  dispatcher().go_on(registers);
  errno = error;
}

bool enter_translation(Supervisor& supervisor, Slice first) {
  if (!dispatcher().prepare(supervisor, first)) return false;
  Exit start{};
  supervisor.resume();
  mpiemu_enter(&start);
  return true;
}

void leave_translation() {
  mpiemu_leave();
  dispatcher().interrupt();
}

}  // namespace mpiemu::compute::sampler
