#include "services/pending_stores.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

#include "base/error.hpp"

namespace mpiemu::services {
namespace {

constexpr Bytes largest_watched = 16 << 20;
// Comparing so much for each second of compute takes a tenth of it.
constexpr double bytes_per_second = 1e9;
constexpr int turns_of_a_spin = 8;

}  // namespace

bool WatchedMemory::is_pending(Bytes offset, Bytes size, int reader, Count turn) const {
  for (const Change& change : changes) {
    if (change.rank == reader || change.turn >= turn) continue;
    const Bytes end = std::min((offset + size + word - 1) / word, std::ssize(change.words));
    for (Bytes at = offset / word; at < end; ++at) {
      if (change.words[at]) return true;
    }
  }
  return false;
}

bool WatchedMemory::compare(const std::byte* bytes, int rank, Count turn) {
  if (std::memcmp(bytes, seen.data(), seen.size()) == 0) return false;
  constexpr Bytes block = 1024;
  std::vector<bool> words((seen.size() + word - 1) / word);
  for (Bytes first = 0; first < std::ssize(seen); first += block) {
    const Bytes end = std::min(first + block, std::ssize(seen));
    if (std::memcmp(&bytes[first], &seen[first], end - first) == 0) continue;
    for (Bytes at = first; at < end; at += word)
      words[at / word] = std::memcmp(&bytes[at], &seen[at], std::min(word, end - at)) != 0;
    std::memcpy(&seen[first], &bytes[first], end - first);
  }
  changes.push_back({rank, turn, std::move(words)});
  return true;
}

void PendingStores::admit() {
  if (ranks_.empty()) return;
  cluster_->notes["stores"] =
      "some windows were too large to watch, or dynamic; a rank that waits there for another's store may go on too "
      "soon";
}

void PendingStores::watch(Client& client, Communicator& window, WindowPart& part) {
  const port::Expose& exposed = part.memory;
  const bool is_shared = exposed.shared_base != 0;
  const Address base = is_shared ? exposed.shared_base : exposed.base;
  const Bytes size = is_shared ? exposed.shared_size : exposed.size;
  if (ranks_.empty() || size == 0 || cluster_->is_folded(base)) return;
  if (size > largest_watched) return is_shared ? admit() : void();

  std::shared_ptr<WatchedMemory>& memory = is_shared ? window.window.front().watched : part.watched;
  if (!memory) {
    const std::byte* const bytes = cluster_->host.view(client.rank, base, size);
    memory = std::make_shared<WatchedMemory>(WatchedMemory{.seen = {bytes, bytes + size}});
  }
  if (is_shared) memory->sharers.push_back(&client);
  part.watched = memory;
  ranks_[client.rank].views.push_back({exposed.window, base, memory});
  any_ = true;
}

void PendingStores::handle(Client& client, const port::Conceal& conceal) {
  if (!watches(client.rank)) return;
  passed(client.rank);
  std::erase_if(ranks_[client.rank].views, [&](const View& view) { return view.window == conceal.window; });
}

// Programs do free a window's memory before the window.
const std::byte* PendingStores::read(int rank, const View& view) {
  const auto size = std::ssize(view.memory->seen);
  try {
    const std::byte* const bytes = cluster_->host.view(rank, view.base, size);
    const auto into_page = static_cast<Bytes>(reinterpret_cast<Address>(bytes) % getpagesize());
    return msync(const_cast<std::byte*>(bytes) - into_page, into_page + size, MS_ASYNC) == 0 ? bytes : nullptr;
  } catch (const Error&) {
    return nullptr;
  }
}

Count PendingStores::ran(int rank, Address call_site, Time computed) {
  Rank& own = ranks_[rank];
  ++turns_;
  affordable_bytes_ += to_seconds(computed) * bytes_per_second;
  const bool is_idle = computed < std::chrono::microseconds{2} && std::ranges::count(own.last_calls, call_site) > 0;
  own.last_calls = {call_site, own.last_calls[0]};
  own.idle_turns = is_idle ? own.idle_turns + 1 : 0;
  if (own.idle_turns > turns_of_a_spin) return turns_;

  std::erase_if(own.views, [&](const View& view) {
    constexpr Bytes always_affordable = 16 << 10;
    const Bytes size = std::ssize(view.memory->seen);
    if (size > always_affordable && affordable_bytes_ < static_cast<double>(size)) {
      // The others' turns would be blamed for this rank's stores.
      view.memory->is_given_up = true;
      admit();
    }
    const std::byte* const bytes = view.memory->is_given_up ? nullptr : read(rank, view);
    if (bytes == nullptr) return true;
    if (size > always_affordable) affordable_bytes_ -= static_cast<double>(size);
    if (view.memory->compare(bytes, rank, turns_)) own.idle_turns = 0;
    return false;
  });
  return turns_;
}

void PendingStores::passed(int rank) {
  for (const View& view : ranks_[rank].views) {
    WatchedMemory& memory = *view.memory;
    if (std::erase_if(memory.changes, [=](const auto& change) { return change.rank == rank; }) == 0) continue;
    for (engine::Event* const event : std::exchange(memory.waiting, {}))
      cluster_->events.schedule(cluster_->events.now(), *event);
    // A loop that waits for the store may be in a poll that stands for many.
    for (Client* const sharer : memory.sharers) {
      if (!sharer->wakes_for_any) continue;
      ++sharer->completions;
      sharer->processor.wake();
    }
  }
}

bool PendingStores::could_read(int rank) const {
  return std::ranges::any_of(ranks_[rank].views, [](const View& view) {
    return !view.memory->sharers.empty() && !view.memory->changes.empty();
  });
}

WatchedMemory* PendingStores::find_read(int rank, Count turn, std::span<const compute::Access> accesses) const {
  for (const View& view : ranks_[rank].views) {
    const WatchedMemory& memory = *view.memory;
    for (const compute::Access& access : accesses) {
      const auto is_store_there = [&](const compute::Access& other) {
        return other.writes && other.address == access.address;
      };
      if (access.address - view.base < memory.seen.size() &&
          memory.is_pending(static_cast<Bytes>(access.address - view.base), access.bytes, rank, turn) &&
          std::ranges::none_of(accesses, is_store_there))
        return view.memory.get();
    }
  }
  return nullptr;
}

}  // namespace mpiemu::services
