#pragma once

#include <optional>

#include "compute/sampler/accesses.hpp"

// Translation copies a stretch of the program's code, adds to it what the sampler needs, and leaves all else as it is:
// registers, flags and the stack, return addresses included. The program can so go back to its own code anywhere.
namespace mpiemu::compute::sampler {

// What translated code keeps beside the program's registers. It reaches this as a thread's own variable.
struct Slots {
  Word saved_rax;
  Word saved_rcx;
  std::array<Word, 2> saved_while_recording;
  Word* cursor;                    // where the next access is written down
  Word blocks_left;                // until the dispatcher is called
  Address target;                  // of an indirect branch
  const std::byte* const* lookup;  // by the low 16 bits of a target: a block's checked entry, or `miss`
  void (*miss)();                  // the dispatcher, for an indirect branch; the program's rax and rcx are saved
  void (*dispatcher)();            // rax points to an Exit, and the program's is saved
};

// A way out of a block, which leads to the dispatcher until it is linked to another block.
struct Exit {
  Address target;
  std::byte* branch;  // the displacement to change; null if it is never linked
};

struct Block {
  std::byte* entry;
  std::byte* checked_entry;
};

// Free memory for code, within 2 GiB of all that the original reaches relative to itself.
struct Room {
  std::byte* code;  // grows upwards
  std::byte* data;  // grows downwards
};

inline constexpr int most_instructions = 128;  // in a block
inline constexpr std::size_t most_words = most_instructions * (1 + sizeof(Gather) / sizeof(Word));
inline constexpr std::ptrdiff_t most_code = 64 << 10;

struct Translation {
  const Slots& slots;
  bool records;
  Address end;  // never translated: a block that reaches it exits
};

bool is_system_call(Address instruction);

// A block follows calls, jumps and backward branches, and so unrolls short loops. A system call can only begin one.
// Gives nothing if the first instruction cannot be moved.
std::optional<Block> translate(Address start, Room& room, const Translation& how);

}  // namespace mpiemu::compute::sampler
