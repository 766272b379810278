#include "transport/protocols/pamid/limits.hpp"

#include <algorithm>
#include <bit>

#include "base/error.hpp"
#include "base/text.hpp"

namespace mpiemu::transport::pamid {
namespace {

using Table = std::array<Bytes, 8>;
using Names = std::initializer_list<std::string_view>;
using Slots = std::initializer_list<std::size_t>;

const Slots eager_slots = {0, 4};
const Slots local_eager_slots = {1, 5};
const Slots short_slots = {2, 3, 6, 7};

// From MPICH 3.2's mpidi_platform.h. The generic build takes its immediate maximum from PAMI, so 256 is an estimate.
struct Defaults {
  Bytes eager;
  Bytes local_eager;
  Bytes immediate_max;
  Count internal_eager_off_from;
};
constexpr Count no_scale_limit = (Count{1} << 32) - 1;
constexpr std::array<Defaults, 3> defaults_by_build = {
    {{2049, 0, 256, no_scale_limit}, {4097, 4097, 128, 524288}, {65536, 1048576, 256, no_scale_limit}}};

// Among names for one setting, the first that is set wins.
void read_slots(Settings& settings, Table& table, Names names, Slots slots) {
  for (const std::string_view name : names) {
    const auto parse = [&](std::string_view text) -> std::optional<Table> {
      const std::optional<Bytes> size = parse_library_size(text);
      if (!size) return std::nullopt;
      Table changed = table;
      for (const std::size_t slot : slots) changed[slot] = *size;
      return changed;
    };
    if (settings.override(table, name, a_library_size, parse)) return;
  }
}

std::optional<Table> parse_table(std::string_view text, Table table) {
  const std::vector<std::string> fields = split(text, ':');
  if (fields.size() > table.size()) return std::nullopt;
  for (std::size_t slot = 0; slot < fields.size(); ++slot) {
    if (fields[slot].empty()) continue;
    const std::optional<Bytes> size = parse_library_size(fields[slot]);
    if (!size) return std::nullopt;
    table[slot] = *size;
  }
  return table;
}

// "PRE", "PRE,MAX" or ",MAX". Tokens are shared out from the larger.
std::optional<Bytes> parse_buffer_memory(std::string_view text, Bytes preallocated) {
  const std::vector<std::string> fields = split(text, ',');
  if (fields.size() > 2) return std::nullopt;
  const std::optional<Bytes> first =
      fields.size() == 2 && fields[0].empty() ? preallocated : parse_library_size(fields[0]);
  const std::optional<Bytes> last = parse_library_size(fields.back());
  return first && last ? std::optional(std::max(*first, *last)) : std::nullopt;
}

// pamid goes by the first letter and takes "false" for on, which nobody means. That is refused as ambiguous.
std::optional<bool> parse_yes_or_no(std::string_view text) {
  const char first = text.empty() ? ' ' : static_cast<char>(std::tolower(static_cast<unsigned char>(text[0])));
  if (first == 'n') return false;
  return std::string_view("yptr").find(first) != std::string_view::npos ? std::optional(true) : std::nullopt;
}

std::optional<bool> parse_mode(std::string_view text) {
  const std::optional<Count> mode = parse_number(text);
  return mode >= 0 && mode <= 2 ? std::optional(*mode != 0) : std::nullopt;
}

// The eager limit shrinks until every peer can have two buffers of that size.
void share_out_tokens(Limits& limits, Bytes memory, int ranks) {
  constexpr Bytes smallest = 64;
  constexpr Bytes largest = 262144;
  Bytes& eager = limits.table[0];
  if (eager == 0) return;
  eager = static_cast<Bytes>(std::bit_ceil(static_cast<std::uint64_t>(std::clamp(eager, smallest, largest))));
  while (memory / (ranks * eager) < 2 && eager > smallest) eager /= 2;
  limits.tokens = memory / (ranks * eager);
  if (limits.tokens < 2) limits.tokens = eager = 0;
}

void read_table(Limits& limits, Settings& settings) {
  const Defaults& defaults = defaults_by_build[static_cast<std::size_t>(limits.build)];
  const Bytes immediate_max = settings.bytes("immediate_max", defaults.immediate_max);
  const Bytes cap = immediate_max - limits.header + 1;
  if (cap < 1) {
    throw Error("{}: {} bytes cannot hold pamid's header of {}", settings.origin("immediate_max"), immediate_max,
                limits.header);
  }
  const Bytes short_limit = settings.bytes("short_limit", std::min<Bytes>(555, cap));
  if (short_limit > cap) {
    throw Error("{}: {} contradicts immediate_max = {}, which allows a short limit of at most {}",
                settings.origin("short_limit"), short_limit, immediate_max, cap);
  }
  Table& table = limits.table;
  for (const std::size_t slot : eager_slots) table[slot] = settings.bytes("eager_limit", defaults.eager);
  for (const std::size_t slot : local_eager_slots)
    table[slot] = settings.bytes("eager_limit_local", defaults.local_eager);
  for (const std::size_t slot : short_slots) table[slot] = short_limit;

  // The variables come after this rule, and so can refill the slots that it clears.
  Count scale = settings.count("internal_eager_off_from", defaults.internal_eager_off_from);
  settings.override(scale, "PAMID_DISABLE_INTERNAL_EAGER_TASK_LIMIT", "a number of ranks", parse_library_size);
  if (settings.ranks() >= scale) std::fill(table.begin() + 4, table.end(), 0);

  const bool is_pe = limits.build == Build::pe;
  if (!is_pe) {
    read_slots(settings, table, {"PAMID_SHORT", "MP_S_SHORT_LIMIT"}, short_slots);
    read_slots(settings, table, {"PAMID_EAGER", "PAMID_RZV", "MP_EAGER_LIMIT"}, eager_slots);
  }
  if (limits.build != Build::generic) {
    read_slots(settings, table, {"PAMID_RZV_LOCAL", "PAMID_EAGER_LOCAL", "MP_EAGER_LIMIT_LOCAL"}, local_eager_slots);
  }
  settings.override(table, "PAMID_PT2PT_LIMITS", "up to 8 sizes between colons, such as 8K::64", [&](auto text) {
    std::optional<Table> parsed = parse_table(text, table);
    // PE's start-up resets all but the local eager limit afterwards.
    if (parsed && is_pe) {
      const Bytes local = (*parsed)[1];
      parsed = table;
      (*parsed)[1] = local;
    }
    return parsed;
  });
  if (is_pe) read_slots(settings, table, {"MP_EAGER_LIMIT"}, eager_slots);
  for (const std::size_t slot : short_slots) table[slot] = std::min(table[slot], cap);
}

}  // namespace

Limits::Limits(Settings& settings)
    : build(static_cast<Build>(settings.choice("build", {"generic", "bgq", "pe"}))),
      header(build == Build::pe ? 24 : 16),
      uses_tokens(settings.flag("token_flow_control")),
      asynchronous_progress(settings.flag("async_progress")),
      rdma(settings.flag("rdma")) {
  read_table(*this, settings);
  Bytes memory = settings.bytes("buffer_mem");
  if (build != Build::pe) {
    if (uses_tokens) throw Error("{}: only the build pe has tokens", settings.origin("token_flow_control"));
    settings.override(asynchronous_progress, "PAMID_THREAD_MULTIPLE", "0 or 1", parse_mode);
    settings.override(asynchronous_progress, "PAMID_ASYNC_PROGRESS", "0, 1 or 2", parse_mode);
    return;
  }
  bool plain_get = !rdma;
  settings.override(plain_get, "MP_S_USE_PAMI_GET", "yes or no", parse_yes_or_no);
  rdma = !plain_get;
  settings.override(asynchronous_progress, "MP_CSS_INTERRUPT", "yes, no, timer or receive", parse_yes_or_no);
  settings.override(uses_tokens, "MP_USE_TOKEN_FLOW_CONTROL", "yes or no", parse_yes_or_no);
  settings.override(memory, "MP_BUFFER_MEM", "a size such as 64M, or two such as 32M,128M",
                    [&](std::string_view text) { return parse_buffer_memory(text, memory); });
  if (uses_tokens) share_out_tokens(*this, memory, settings.ranks());
}

}  // namespace mpiemu::transport::pamid
