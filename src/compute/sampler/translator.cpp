#include "compute/sampler/translator.hpp"

#include <Zydis/Zydis.h>

#include <bit>
#include <boost/container/static_vector.hpp>

#include "compute/sampler/assembler.hpp"

namespace mpiemu::compute::sampler {
namespace {

// A loop is unrolled to this, so that counting its blocks costs little.
constexpr int enough_instructions = 32;

struct Instruction {
  Address address;
  ZydisDecodedInstruction decoded;
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> all_operands;

  bool decode() {
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, reinterpret_cast<const void*>(address),
                                               ZYDIS_MAX_INSTRUCTION_LENGTH, &decoded, all_operands.data()));
  }
  std::span<const ZydisDecodedOperand> operands() const { return {all_operands.data(), decoded.operand_count}; }
  Address next() const { return address + decoded.length; }
  bool has(ZydisInstructionAttributes attributes) const { return (decoded.attributes & attributes) != 0; }
  bool is_direct_branch() const { return decoded.raw.imm[0].is_relative != 0; }
  Address branch_target() const { return next() + decoded.raw.imm[0].value.s; }
  bool reads_relative_to_itself() const { return has(ZYDIS_ATTRIB_IS_RELATIVE) && !is_direct_branch(); }
  Address relative_operand() const { return next() + decoded.raw.disp.value; }
  bool is_non_temporal() const { return std::strstr(ZydisMnemonicGetString(decoded.mnemonic), "movnt") != nullptr; }
  bool has_plain_addresses() const {
    return decoded.address_width == 64 && !has(ZYDIS_ATTRIB_HAS_SEGMENT_FS | ZYDIS_ATTRIB_HAS_SEGMENT_GS);
  }
};

int number_of(ZydisRegister reg) {
  return ZydisRegisterGetClass(reg) == ZYDIS_REGCLASS_GPR64 ? ZydisRegisterGetId(reg) : no_register;
}

Memory memory_of(const ZydisDecodedOperand& operand) {
  const int index = number_of(operand.mem.index);
  return {number_of(operand.mem.base), index, index == no_register ? 1 : operand.mem.scale,
          static_cast<std::int32_t>(operand.mem.disp.value)};
}

// Constants, scalars and a frame's own variables stay in the cache, so they are not worth recording.
bool may_miss_the_cache(const ZydisDecodedOperand& operand) {
  if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY) return false;
  if (operand.mem.type == ZYDIS_MEMOP_TYPE_VSIB) return true;
  const Memory memory = memory_of(operand);
  return operand.mem.type == ZYDIS_MEMOP_TYPE_MEM &&
         (memory.index != no_register || (memory.base != no_register && memory.base != rsp));
}

bool changes_a_global(const ZydisDecodedOperand& operand) {
  return operand.type == ZYDIS_OPERAND_TYPE_MEMORY && operand.mem.base == ZYDIS_REGISTER_RIP &&
         (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
}

class BlockWriter {
 public:
  BlockWriter(Room& room, const Translation& how) : room_(room), how_(how), slots_(how.slots), code_(room.code) {}

  std::optional<Block> write(Address start) {
    const Block block = write_entries(start);
    for (std::optional<Address> next = start; next; ++instructions_) {
      Instruction instruction{*next, {}, {}};
      if (instructions_ < most_instructions && *next != how_.end && instruction.decode() && can_move(instruction)) {
        next = move(instruction);
      } else if (instructions_ > 0) {
        next = leave_for(*next);
      } else {
        return std::nullopt;
      }
    }
    for (const SideExit& side : side_exits_) {
      Assembler::aim(side.branch, code_.here());
      words_ = side.words;
      words_ > 0 ? static_cast<void>(leave_for(side.target)) : call_dispatcher({side.target, side.branch});
    }
    room_.code = code_.here();
    return block;
  }

 private:
  struct SideExit {
    Address target;
    std::byte* branch;
    int words;
  };

  template <typename Value>
  static Memory slot(const Value& variable) {
    const std::ptrdiff_t offset =
        reinterpret_cast<const std::byte*>(&variable) - static_cast<std::byte*>(__builtin_thread_pointer());
    return {.offset = static_cast<std::int32_t>(offset), .is_thread_local = true};
  }

  template <typename Value>
  const Value* keep(const Value& value) {
    return new (room_.data -= sizeof value) Value(value);
  }

  Block write_entries(Address start) {
    std::byte* const out_of_blocks = code_.here();
    code_.load(rcx, slot(slots_.saved_rcx));
    call_dispatcher({start, nullptr});

    Block block{.checked_entry = code_.here()};
    code_.load(rcx, slot(slots_.target));
    code_.load_constant(rax, -start);
    code_.load_address(rcx, {rcx, rax});
    std::byte* const is_meant = code_.jump_if_rcx_is_zero();
    code_.jump_through(slot(slots_.miss));
    Assembler::aim_short(is_meant, code_.here());
    code_.load(rax, slot(slots_.saved_rax));
    std::byte* const to_count = code_.jump_if_rcx_is_zero();
    std::byte* const within_reach = code_.here();
    Assembler::aim(code_.jump(), out_of_blocks);

    block.entry = code_.here();
    code_.store(slot(slots_.saved_rcx), rcx);
    Assembler::aim_short(to_count, code_.here());
    code_.load(rcx, slot(slots_.blocks_left));
    Assembler::aim_short(code_.jump_if_rcx_is_zero(), within_reach);
    code_.load_address(rcx, {.base = rcx, .offset = -1});
    code_.store(slot(slots_.blocks_left), rcx);
    code_.load(rcx, slot(slots_.saved_rcx));
    return block;
  }

  bool can_move(const Instruction& instruction) const {
    const ZydisDecodedInstruction& decoded = instruction.decoded;
    if (instruction.reads_relative_to_itself()) {
      const auto distance = static_cast<std::int64_t>(instruction.relative_operand() - address_of(code_.here()));
      if (decoded.address_width != 64 || std::abs(distance) > INT32_MAX - most_code) return false;
    }
    switch (decoded.meta.category) {
      case ZYDIS_CATEGORY_COND_BR: return (decoded.opcode & 0xF0) == 0x70 || (decoded.opcode & 0xF0) == 0x80;
      case ZYDIS_CATEGORY_RET: return decoded.opcode == 0xC3;
      case ZYDIS_CATEGORY_CALL:
      case ZYDIS_CATEGORY_UNCOND_BR:
        return (decoded.mnemonic == ZYDIS_MNEMONIC_CALL || decoded.mnemonic == ZYDIS_MNEMONIC_JMP) &&
               decoded.meta.branch_type != ZYDIS_BRANCH_TYPE_FAR &&
               (instruction.is_direct_branch() || instruction.has_plain_addresses());
      case ZYDIS_CATEGORY_SYSCALL: return instructions_ == 0 && decoded.mnemonic == ZYDIS_MNEMONIC_SYSCALL;
      case ZYDIS_CATEGORY_INTERRUPT:
      case ZYDIS_CATEGORY_SYSRET:
      case ZYDIS_CATEGORY_RDWRFSGS: return false;
      default: return !instruction.is_direct_branch() && decoded.mnemonic != ZYDIS_MNEMONIC_UD2;
    }
  }

  // Returns where the block goes on, if it does.
  std::optional<Address> move(const Instruction& instruction) {
    const ZydisInstructionCategory category = instruction.decoded.meta.category;
    if (category == ZYDIS_CATEGORY_COND_BR) return branch(instruction);
    if (category == ZYDIS_CATEGORY_RET || category == ZYDIS_CATEGORY_CALL || category == ZYDIS_CATEGORY_UNCOND_BR)
      return instruction.is_direct_branch() ? go_directly(instruction) : go_indirectly(instruction);
    if (how_.records && category != ZYDIS_CATEGORY_WIDENOP && instruction.has_plain_addresses()) {
      for (const ZydisDecodedOperand& operand : instruction.operands()) {
        if (may_miss_the_cache(operand) || changes_a_global(operand)) record(instruction, operand);
      }
    }
    std::byte* const copy = code_.here();
    code_.copy({reinterpret_cast<const std::byte*>(instruction.address), instruction.decoded.length});
    if (instruction.reads_relative_to_itself()) {
      const auto distance = static_cast<std::int32_t>(instruction.relative_operand() - address_of(code_.here()));
      std::memcpy(copy + instruction.decoded.raw.disp.offset, &distance, sizeof distance);
    }
    return instruction.next();
  }

  std::optional<Address> follow(Address target) {
    return instructions_ < enough_instructions ? target : leave_for(target);
  }

  std::optional<Address> branch(const Instruction& instruction) {
    const int condition = instruction.decoded.opcode & 0x0F;
    const Address target = instruction.branch_target();
    if (target > instruction.address) {
      side_exits_.push_back({target, code_.jump_if(condition), words_});
      return instruction.next();
    }
    side_exits_.push_back({instruction.next(), code_.jump_if(condition ^ 1), words_});
    return follow(target);
  }

  std::optional<Address> go_directly(const Instruction& instruction) {
    if (instruction.decoded.meta.category == ZYDIS_CATEGORY_CALL) code_.push(keep(instruction.next()));
    return follow(instruction.branch_target());
  }

  std::optional<Address> go_indirectly(const Instruction& instruction) {
    advance_cursor();
    code_.store(slot(slots_.saved_rax), rax);
    code_.store(slot(slots_.saved_rcx), rcx);
    const ZydisDecodedOperand& operand = instruction.operands().front();
    if (instruction.decoded.meta.category == ZYDIS_CATEGORY_RET) {
      code_.pop_rax();
    } else if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER) {
      code_.copy_to_rax(number_of(operand.reg.value));
    } else if (instruction.reads_relative_to_itself()) {
      code_.load_constant(rax, instruction.relative_operand());
      code_.load(rax, {rax});
    } else {
      code_.load(rax, memory_of(operand));
    }
    if (instruction.decoded.meta.category == ZYDIS_CATEGORY_CALL) code_.push(keep(instruction.next()));
    code_.store(slot(slots_.target), rax);
    code_.low_half_word_of_rax_to_rcx();
    code_.load(rax, slot(slots_.lookup));
    code_.jump_through({rax, rcx, sizeof(Word)});
    return std::nullopt;
  }

  std::optional<Address> leave_for(Address target) {
    advance_cursor();
    call_dispatcher({target, code_.jump()});
    return std::nullopt;
  }

  void call_dispatcher(const Exit& exit) {
    code_.store(slot(slots_.saved_rax), rax);
    code_.load_constant(rax, address_of(keep(exit)));
    code_.jump_through(slot(slots_.dispatcher));
  }

  // Only at a block's end, so that one access need not wait for the cursor of the last.
  void advance_cursor() {
    if (words_ == 0) return;
    code_.store(slot(slots_.saved_while_recording[1]), r11);
    code_.load(r11, slot(slots_.cursor));
    code_.load_address(r11, next_word());
    code_.store(slot(slots_.cursor), r11);
    code_.load(r11, slot(slots_.saved_while_recording[1]));
  }

  Memory next_word(int offset = 0) const { return {.base = r11, .offset = words_ * int{sizeof(Word)} + offset}; }

  void record(const Instruction& instruction, const ZydisDecodedOperand& operand) {
    const bool repeats = instruction.has(ZYDIS_ATTRIB_HAS_REP);
    const bool gathers = operand.mem.type == ZYDIS_MEMOP_TYPE_VSIB;
    code_.store(slot(slots_.saved_while_recording[0]), r10);
    code_.store(slot(slots_.saved_while_recording[1]), r11);
    changes_a_global(operand) ? code_.load_constant(r10, instruction.relative_operand())
                              : code_.load_address(r10, memory_of(operand));
    code_.load(r11, slot(slots_.cursor));
    code_.store(next_word(), r10);
    code_.store_byte(next_word(sizeof(Word) - 1),
                     ((operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0 ? kind::reads : 0) |
                         ((operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0 ? kind::writes : 0) |
                         (repeats ? kind::repeats : 0) | (gathers ? kind::gathers : 0) |
                         (instruction.is_non_temporal() ? kind::bypasses_caches : 0) |
                         std::min<unsigned>(std::bit_width(operand.size / 16U), 6) << kind::size_shift);
    ++words_;
    if (repeats) {
      code_.store(next_word(), rcx);
      ++words_;
    } else if (gathers) {
      record_indices(instruction.decoded, operand);
    }
    code_.load(r10, slot(slots_.saved_while_recording[0]));
    code_.load(r11, slot(slots_.saved_while_recording[1]));
  }

  void record_indices(const ZydisDecodedInstruction& decoded, const ZydisDecodedOperand& operand) {
    const int index_size = decoded.opcode % 2 == 0 ? 4 : 8;
    const int count = decoded.avx.vector_length / std::max<int>(8 * index_size, operand.element_size);
    code_.store_constant(next_word(), count | index_size << 8 | operand.mem.scale << 16);

    const bool is_evex = decoded.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX;
    ZydisEncoderRequest store{.machine_mode = ZYDIS_MACHINE_MODE_LONG_64,
                              .mnemonic = is_evex ? ZYDIS_MNEMONIC_VMOVDQU32 : ZYDIS_MNEMONIC_VMOVDQU};
    store.operands[store.operand_count++] = {
        .type = ZYDIS_OPERAND_TYPE_MEMORY,
        .mem = {.base = ZYDIS_REGISTER_R11,
                .displacement = next_word(offsetof(Gather, indices)).offset,
                .size = static_cast<ZyanU16>(ZydisRegisterGetWidth(store.machine_mode, operand.mem.index) / 8)}};
    if (is_evex) store.operands[store.operand_count++] = {ZYDIS_OPERAND_TYPE_REGISTER, {ZYDIS_REGISTER_K0}};
    store.operands[store.operand_count++] = {ZYDIS_OPERAND_TYPE_REGISTER, {operand.mem.index}};
    std::array<std::byte, ZYDIS_MAX_INSTRUCTION_LENGTH> encoded{};
    ZyanUSize length = encoded.size();
    if (ZYAN_SUCCESS(ZydisEncoderEncodeInstruction(&store, encoded.data(), &length)))
      code_.copy({encoded.data(), length});
    words_ += sizeof(Gather) / sizeof(Word);
  }

  static Address address_of(const void* pointer) { return reinterpret_cast<Address>(pointer); }

  Room& room_;
  const Translation& how_;
  const Slots& slots_;
  Assembler code_;
  int instructions_ = 0;
  int words_ = 0;  // recorded since the block began
  boost::container::static_vector<SideExit, most_instructions> side_exits_;
};

}  // namespace

bool is_system_call(Address instruction) {
  const auto* const code = reinterpret_cast<const std::uint8_t*>(instruction);
  return code[0] == 0x0F && code[1] == 0x05;
}

std::optional<Block> translate(Address start, Room& room, const Translation& how) {
  return BlockWriter(room, how).write(start);
}

}  // namespace mpiemu::compute::sampler
