#include "compute/sampler/reuse.hpp"

#include <map>
#include <set>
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
bool Reuse::is_streaming_store(Address number, unsigned how) const {
  return (how & kind::reads) == 0 &&
         ((how & kind::bypasses_caches) != 0 ||
          std::ranges::any_of(last_written_, [=](Address last) { return number - last + 1 <= 2; }));
}

void Reuse::note_far(Address number, Tally& tally) {
  // Followed lines lie at most 55 apart, and a copy may work on a few pages at once.
  constexpr Address near = 256;
  auto* stream = std::ranges::find_if(streams_, [=](Address last) { return number - last + near <= 2 * near; });
  ++tally.far;
  stream != streams_.end() ? static_cast<void>(++tally.plain) : static_cast<void>(--stream);
  std::rotate(streams_.begin(), stream, stream + 1);
  streams_.front() = number;
}

[[gnu::noinline]] void Reuse::touch(Address number, unsigned how, Tally& tally) {
  if (is_full()) return;
  constexpr int always_near = static_cast<int>(ByDistance::nearest) / bytes_per_sample / 2;
  const auto [entry, is_new] = lines_.try_emplace(number);
  Line& line = entry->second;
  int bin = 0;
  if (is_new || next_stamp_ - line.stamp > always_near) {
    if (!is_new) {
      bin = ByDistance::bin_of(static_cast<double>(lines_after(line.stamp) * bytes_per_sample));
      mark(line.stamp, -1);
    }
    mark(line.stamp = next_stamp_++, +1);
    constexpr int past_a_mebibyte = 4 * ByDistance::bins_per_octave;
    if (is_new || bin > past_a_mebibyte) note_far(number, tally);
  }

  const auto count = [&](int in_bin, bool is_unseen) {
    if (is_unseen) tally.unseen += bytes_per_sample;
    if (!is_unseen && in_bin > 0) tally.traffic.bytes[in_bin] += bytes_per_sample;
  };
  line.clean_below = std::max<std::uint8_t>(line.clean_below, bin);
  if (!is_streaming_store(number, how)) count(bin, is_new);
  if ((how & kind::writes) != 0) count(std::exchange(line.clean_below, 0), !std::exchange(line.was_written, true));
}

std::vector<Address> Reuse::recent_pages(Bytes most) const {
  std::map<int, Address, std::greater<>> latest_first;
  for (const auto& [number, line] : lines_) {
    if (lines_after(line.stamp) * bytes_per_sample < most)
      latest_first[line.stamp] = number * line_size / page_size * page_size;
  }
  std::vector<Address> pages;
  std::set<Address> listed;
  for (const auto& [stamp, page] : latest_first) {
    if (listed.insert(page).second && std::ssize(pages) * static_cast<Bytes>(page_size) < most) pages.push_back(page);
  }
  std::ranges::reverse(pages);
  return pages;
}

void Reuse::mark(int stamp, int change) {
  for (; stamp < most_stamps; stamp += stamp & -stamp) in_use_[stamp] += change;
}

int Reuse::lines_after(int stamp) const {
  auto later = static_cast<int>(lines_.size());
  for (; stamp > 0; stamp -= stamp & -stamp) later -= in_use_[stamp];
  return later;
}

}  // namespace mpiemu::compute::sampler
