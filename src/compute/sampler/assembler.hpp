#pragma once

#include <cstring>
#include <span>

#include "base/units.hpp"

namespace mpiemu::compute::sampler {

// Registers by their numbers in an instruction.
inline constexpr int no_register = -1, rax = 0, rcx = 1, rsp = 4, r10 = 10, r11 = 11;

struct Memory {
  int base = no_register;
  int index = no_register;
  int scale = 1;
  std::int32_t offset = 0;
  bool is_thread_local = false;
};

// Writes the few x86-64 instructions that translation adds. None of them changes the flags.
class Assembler {
 public:
  explicit Assembler(std::byte* start) : at_(start) {}

  std::byte* here() const { return at_; }

  void load(int to, const Memory& from) { encode(0x8B, to, from); }
  void store(const Memory& to, int from) { encode(0x89, from, to); }
  void load_address(int to, const Memory& of) { encode(0x8D, to, of); }
  void store_byte(const Memory& to, unsigned value) {
    encode(0xC6, 0, to);
    put<std::uint8_t>(value);
  }
  void store_constant(const Memory& to, std::int32_t value) {
    encode(0xC7, 0, to);
    put(value);
  }
  void load_constant(int to, std::uint64_t value) {
    bytes({0x48 | to >> 3, 0xB8 | (to & 7)});
    put(value);
  }
  void copy_to_rax(int from) { bytes({0x48 | from >> 3 << 2, 0x89, 0xC0 | (from & 7) << 3}); }
  void low_half_word_of_rax_to_rcx() { bytes({0x0F, 0xB7, 0xC8}); }
  void pop_rax() { bytes({0x58}); }
  void push(const void* near_word) { aim(relative({0xFF, 0x35}), near_word); }
  void jump_through(const Memory& pointer) { encode(0xFF, 4, pointer); }

  // These return the place of the displacement, for aim().
  std::byte* jump() { return relative({0xE9}); }
  std::byte* jump_if(int condition) { return relative({0x0F, 0x80 | condition}); }
  static void aim(std::byte* displacement, const void* target) {
    const auto distance = static_cast<std::int32_t>(static_cast<const std::byte*>(target) - (displacement + 4));
    std::memcpy(displacement, &distance, sizeof distance);
  }
  // The only branch that needs no flags. It reaches 128 bytes.
  std::byte* jump_if_rcx_is_zero() {
    bytes({0xE3, 0});
    return at_ - 1;
  }
  static void aim_short(std::byte* displacement, const std::byte* target) {
    *displacement = static_cast<std::byte>(target - (displacement + 1));
  }

  void copy(std::span<const std::byte> code) {
    std::memcpy(at_, code.data(), code.size());
    at_ += code.size();
  }

 private:
  template <typename Value>
  void put(Value value) {
    copy(std::as_bytes(std::span(&value, 1)));
  }
  void bytes(std::initializer_list<int> values) {
    for (const int value : values) *at_++ = static_cast<std::byte>(value);
  }
  std::byte* relative(std::initializer_list<int> opcode) {
    bytes(opcode);
    put<std::int32_t>(0);
    return at_ - 4;
  }

  // Always in the longest form, which can say any address: REX.W, the opcode, ModRM, SIB and a displacement of 32 bits.
  void encode(int opcode, int reg, const Memory& memory) {
    const bool has_base = memory.base != no_register;
    const int base = has_base ? memory.base : 5;
    const int index = memory.index != no_register ? memory.index : 4;
    if (memory.is_thread_local) bytes({0x64});
    bytes({0x48 | reg >> 3 << 2 | index >> 3 << 1 | base >> 3, opcode, (has_base ? 0x84 : 0x04) | (reg & 7) << 3,
           __builtin_ctz(memory.scale) << 6 | (index & 7) << 3 | (base & 7)});
    put(memory.offset);
  }

  std::byte* at_;
};

}  // namespace mpiemu::compute::sampler
