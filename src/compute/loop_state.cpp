#include "compute/loop_state.hpp"

#include <unwind.h>

#include <boost/container_hash/hash.hpp>

#include "compute/own_code.hpp"

namespace mpiemu::compute {
namespace {

// By their numbers in DWARF.
#if defined(__x86_64__)
constexpr std::array preserved_registers = {3, 6, 12, 13, 14, 15};
#else
constexpr std::array preserved_registers = {19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 72, 73, 74, 75, 76, 77, 78, 79};
#endif

constexpr Address most_stack = 1 << 20;
// Where a function that the loop calls may keep its variables.
constexpr Address below_stack = 64 << 10;

bool is_our_code(Address instruction) {
  dl_find_object module{};
  return _dl_find_object(reinterpret_cast<void*>(instruction), &module) == 0 && is_ours(module);
}

_Unwind_Reason_Code visit_frame(_Unwind_Context* frame, void* found) {
  LoopState& state = *static_cast<LoopState*>(found);
  state.stack_top = std::max<Address>(state.stack_top, _Unwind_GetCFA(frame));
  if (state.stack_bottom != 0 || is_our_code(_Unwind_GetIP(frame))) return _URC_NO_REASON;
  state.stack_bottom = _Unwind_GetCFA(frame);
  state.checksum = _Unwind_GetIP(frame);
  for (const int number : preserved_registers) boost::hash_combine(state.checksum, _Unwind_GetGR(frame, number));
  return _URC_NO_REASON;
}

}  // namespace

LoopState LoopState::of_caller() {
  __builtin_unwind_init();  // so that the unwinder finds every register
  LoopState state;
  _Unwind_Backtrace(visit_frame, &state);
  if (state.stack_bottom == 0) return state;
  const std::string_view stack(reinterpret_cast<const char*>(state.stack_bottom),
                               std::min(state.stack_top - state.stack_bottom, most_stack));
  boost::hash_combine(state.checksum, std::hash<std::string_view>{}(stack));
  return state;
}

bool LoopState::is_changed_by(std::span<const Access> accesses) const {
  return std::ranges::any_of(accesses, [this](const Access& access) {
    return access.writes && (access.address < stack_bottom - below_stack || access.address >= stack_top);
  });
}

}  // namespace mpiemu::compute
