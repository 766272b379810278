#include "transport/protocols/ob1/btl.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"

namespace mpiemu::transport::ob1 {
namespace {

const std::initializer_list<std::string_view> kinds = {"vader", "tcp", "self"};
const std::initializer_list<std::string_view> mechanisms = {"cma", "xpmem", "knem", "emulated", "none"};

// Open MPI 4.1.4's, by kind.
struct Defaults {
  Bytes eager_limit;
  Bytes rndv_eager_limit;
  Bytes max_send_size;
};
constexpr std::array<Defaults, 3> defaults_by_kind = {
    {{4096, 32768, 32768}, {65536, 65536, 131072}, {1024, 131072, 16384}}};
constexpr Bytes eager_limit_with_xpmem = 32768;

std::optional<Btl::SingleCopy> parse_mechanism(std::string_view text) {
  const auto* found = std::ranges::find(mechanisms, text);
  if (found == mechanisms.end()) return std::nullopt;
  return static_cast<Btl::SingleCopy>(found - mechanisms.begin());
}

// Version 5 has a component for each mechanism.
std::optional<Btl::SingleCopy> first_allowed(std::string_view list, Btl::SingleCopy usual) {
  using enum Btl::SingleCopy;
  for (const Btl::SingleCopy each : {usual, cma, xpmem, knem}) {
    // A list of what to leave out cannot bring in a kernel module that the platform lacks.
    const bool is_there = !list.starts_with('^') || each == usual || each == cma;
    if (is_there && list_allows(list, mechanisms.begin()[static_cast<std::size_t>(each)])) return each;
  }
  return none;
}

}  // namespace

Btl::Btl(Settings& settings)
    : kind(static_cast<Kind>(settings.choice("btl", kinds))),
      single_copy(static_cast<SingleCopy>(settings.choice("single_copy", mechanisms))),
      single_copy_setup(settings.time("single_copy_setup")),
      fifo_overhead(settings.time("fifo_overhead")) {
  const auto index = static_cast<std::size_t>(kind);
  const auto variable = [&](std::string_view key) {
    const std::string in_version_5 = fmt::format("OMPI_MCA_btl_sm_{}", key);
    return kind == Kind::vader && settings.has_variable(in_version_5)
               ? in_version_5
               : fmt::format("OMPI_MCA_btl_{}_{}", kinds.begin()[index], key);
  };
  const auto read = [&](std::string_view key, Bytes automatic, Bytes least, std::string_view reason) {
    Bytes value = settings.bytes(key, automatic);
    settings.override(value, variable(key), a_library_size, parse_library_size);
    if (value < least) {
      throw Error("{}: {} is too small; it must be at least {} to hold {}", settings.origin(key, variable(key)), value,
                  least, reason);
    }
    return value;
  };

  Defaults defaults = defaults_by_kind[index];
  if (kind == Kind::vader) {
    settings.override(single_copy, variable("single_copy_mechanism"), "cma, xpmem, knem, emulated or none",
                      parse_mechanism);
    settings.override(single_copy, "OMPI_MCA_smsc", "a list of components",
                      [&](std::string_view list) { return first_allowed(list, single_copy); });
    if (single_copy == SingleCopy::xpmem) defaults.eager_limit = eager_limit_with_xpmem;
    fast_boxes = {read("fbox_threshold", 0, 0, ""), read("fbox_max", 0, 0, ""),
                  read("fbox_size", 0, 4 * FastBox::alignment, "its header and a message")};
  }
  // ob1 subtracts its largest header, although an eager message carries a smaller one.
  largest_eager = read("eager_limit", defaults.eager_limit, header::largest, "ob1's largest header") - header::largest;
  first_fragment = std::min(largest_eager, read("rndv_eager_limit", defaults.rndv_eager_limit, 0, ""));
  fragment =
      read("max_send_size", defaults.max_send_size, header::fragment + 1, "a header and data") - header::fragment;
}

}  // namespace mpiemu::transport::ob1
