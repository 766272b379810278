#include "compute/sampler/reuse.hpp"

#include <utility>

namespace mpiemu::compute::sampler {

void Reuse::add(std::span<const Word> accesses, Tally& tally) {
  for_each_access(accesses, [&](Address address, unsigned how) {
    // Multiples of the golden ratio spread evenly, whatever the stride.
    const Address number = address / line_size;
    if (number * 0x9E3779B97F4A7C15 >> (64 - sampling_bits) == 0) [[unlikely]]
      touch(number, how, tally);
    if ((how & kind::writes) != 0 && number != last_written_[0]) last_written_ = {number, last_written_[0]};
  });
}

// A store has to fetch its line first, unless it belongs to one or two plain streams, as a triad's does. Compilers and
// processors spare those the read, and a triad's bandwidth is counted without it.
bool Reuse::continues_a_stream(Address number) const {
  return std::ranges::any_of(last_written_, [=](Address last) { return number - last + 1 <= 2; });
}

[[gnu::noinline]] void Reuse::touch(Address number, unsigned how, Tally& tally) {
  if (is_full()) return;
  constexpr int always_near = static_cast<int>(ByDistance::nearest) / bytes_per_sample / 2;
  const auto [entry, is_new] = lines_.try_emplace(number);
  Line& line = entry->second;
  const bool is_carried_over = !is_new && line.stamp < turn_start_;
  int bin = 0;
  if (is_new || is_carried_over || next_stamp_ - line.stamp > always_near) {
    if (!is_new) {
      bin = ByDistance::bin_of(static_cast<double>((std::ssize(lines_) - lines_up_to(line.stamp)) * bytes_per_sample));
      mark(line.stamp, -1);
    }
    mark(line.stamp = next_stamp_++, +1);
  }

  const auto count = [&](int in_bin, bool is_unseen) {
    if (is_unseen) return static_cast<void>(tally.unseen += bytes_per_sample);
    if (in_bin > 0 || is_carried_over) tally.traffic.bytes[in_bin] += bytes_per_sample;
    if (is_carried_over) tally.carried_over.bytes[in_bin] += bytes_per_sample;
  };
  line.clean_below = std::max<std::uint8_t>(line.clean_below, bin);
  if ((how & kind::reads) != 0 || !continues_a_stream(number)) count(bin, is_new);
  if ((how & kind::writes) != 0) count(std::exchange(line.clean_below, 0), !std::exchange(line.was_written, true));
}

void Reuse::mark(int stamp, int change) {
  for (; stamp < most_stamps; stamp += stamp & -stamp) in_use_[stamp] += change;
}

int Reuse::lines_up_to(int stamp) const {
  int sum = 0;
  for (; stamp > 0; stamp -= stamp & -stamp) sum += in_use_[stamp];
  return sum;
}

}  // namespace mpiemu::compute::sampler
