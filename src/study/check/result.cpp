#include "study/check/result.hpp"

#include "base/error.hpp"
#include "study/check/dry_run.hpp"

namespace mpiemu::study {
namespace {

using enum Collective;

bool scatters(Collective collective) { return collective == scatter || collective == scatterv; }
bool gathers(Collective collective) { return collective == gather || collective == gatherv; }
bool exchanges(Collective collective) {
  return collective == alltoall || collective == alltoallv || collective == alltoallw;
}
bool scatters_a_sum(Collective collective) {
  return collective == reduce_scatter || collective == reduce_scatter_block;
}

// The buffers that MPI does not ignore hold data.
CollectiveArguments with_payload(CollectiveArguments arguments, bool is_root) {
  const Collective collective = arguments.collective;
  if (collective == barrier) return arguments;
  if (collective != bcast && (is_root || !scatters(collective))) arguments.input.space = Space::rank;
  if (is_root || !(gathers(collective) || collective == reduce)) arguments.output.space = Space::rank;
  return arguments;
}

// With MPI_IN_PLACE, a rank's own block lies among all the others.
colls::Call with_own_block_in_place(colls::Call call) {
  CollectiveArguments& arguments = call.arguments;
  const Collective collective = arguments.collective;
  if (arguments.in_place && scatters(collective)) arguments.output.address = call.input(call.rank).address;
  if (arguments.in_place && (gathers(collective) || collective == allgather || collective == allgatherv))
    arguments.input.address = call.output(call.rank).address;
  return call;
}

// All that a rank brings to the call.
colls::Buffer given_by(const colls::Call& call) {
  const Collective collective = call.arguments.collective;
  if (collective == bcast) return call.is_root() ? call.output() : colls::Buffer{};
  if (call.arguments.input.space == Space::none) return {};
  return scatters(collective) || exchanges(collective) || scatters_a_sum(collective) ? call.inputs(0, call.size)
                                                                                     : call.input();
}

Stretches own_data(const colls::Call& call) {
  const Bytes size = given_by(call).size;
  return size == 0 ? Stretches{} : Stretches{{size, {{call.rank, call.rank, 0}}}};
}

// By MPI's definition, block by block.
Stretches due_to(const colls::Call& call, const std::vector<colls::Call>& calls) {
  const Collective collective = call.arguments.collective;
  if (call.arguments.output.space == Space::none || (collective == exscan && call.rank == 0)) return {};
  const auto my_place_at = [&](int rank) {
    return static_cast<Bytes>(calls[rank].input(call.rank).address - calls[rank].input().address);
  };
  Stretches due;
  const auto add = [&](int block, Stretch::Term term) {
    if (call.output(block).size > 0) due.push_back({call.output(block).size, {term}});
  };
  if (gathers(collective) || collective == allgather || collective == allgatherv || exchanges(collective)) {
    for (int rank = 0; rank < call.size; ++rank) add(rank, {rank, rank, exchanges(collective) ? my_place_at(rank) : 0});
  } else if (collective == bcast || scatters(collective)) {
    add(0, {call.root(), call.root(), collective == bcast ? 0 : my_place_at(call.root())});
  } else {
    const int last = collective == scan ? call.rank : collective == exscan ? call.rank - 1 : call.size - 1;
    add(0, {0, last, scatters_a_sum(collective) ? my_place_at(0) : 0});
  }
  return due;
}

std::string text_of(const Stretch& stretch) {
  if (stretch.terms.empty()) return "no data";
  std::string ranks;
  for (const Stretch::Term& term : stretch.terms) {
    if (ranks.size() > 40) return "the data of ranks " + ranks + " and more";
    ranks += fmt::format("{}{}{}", ranks.empty() ? "" : ", ", term.first,
                         term.last == term.first ? "" : fmt::format(" to {}", term.last));
  }
  const bool is_one = stretch.terms.front().first == stretch.terms.back().last;
  return fmt::format("byte {} of the data of rank{} {}", stretch.terms.front().offset, is_one ? "" : "s", ranks);
}

Stretch byte_of(const Stretches& data, Bytes offset) {
  auto stretch = data.begin();
  for (; offset >= stretch->size; ++stretch) offset -= stretch->size;
  return stretch->part(offset, 1);
}

void require(const SymbolicMemory& memory, colls::Buffer buffer, const Stretches& due, const std::string& what) {
  buffer.size = 0;
  for (const Stretch& stretch : due) buffer.size += stretch.size;
  const Stretches found = memory.read(buffer);
  const std::optional<Bytes> at = first_difference(found, due);
  if (!at) return;
  const Stretch wrong = byte_of(found, *at);
  if (wrong.fault) throw Error("{}, which spoils {}", *wrong.fault, what);
  throw Error("{}, byte {} of {} holds {}, and should hold {}",
              wrong.writer ? "after " + *wrong.writer + ", the last to write there" : "since no step writes there", *at,
              what, text_of(wrong), text_of(byte_of(due, *at)));
}

void check(const CaseSelection& selection, const CollectiveCase& given) {
  const int ranks = selection.shape.size();
  CaseArguments arguments(given, ranks);
  std::vector<colls::Call> calls;
  std::vector<SymbolicMemory> memories(ranks);
  for (int rank = 0; rank < ranks; ++rank) {
    calls.push_back(
        with_own_block_in_place(selection.call(with_payload(arguments.of_rank(rank), rank == given.root), rank)));
    memories[rank].write(given_by(calls.back()), own_data(calls.back()), nullptr);
  }
  dry_run(calls, memories);
  for (const colls::Call& call : calls) {
    const SymbolicMemory& memory = memories[call.rank];
    require(memory, call.output(), due_to(call, calls), fmt::format("rank {}'s result", call.rank));
    if (!call.arguments.in_place || scatters(call.arguments.collective))
      require(memory, given_by(call), own_data(call), fmt::format("rank {}'s input", call.rank));
  }
}

std::vector<CollectiveCase> variants_of(const CollectiveCase& call, int ranks) {
  const Collective collective = call.function.collective;
  std::vector<CollectiveCase> variants = {call};
  if (gathers(collective) || scatters(collective) || collective == bcast || collective == reduce)
    variants.emplace_back(call).root = ranks - 1;
  if (collective != barrier && collective != bcast) variants.emplace_back(call).in_place = true;
  if (!has_equal_blocks(collective)) {
    std::vector<Count>& counts = variants.emplace_back(call).counts;
    for (int rank = 0; rank < ranks; ++rank) counts.push_back(call.count * ((rank + 1) % 3));
  }
  return variants;
}

}  // namespace

std::optional<std::string> find_wrong_result(const sim::Job& job, const CollectiveCase& call) {
  const CaseSelection selection(job);
  for (const CollectiveCase& each : variants_of(call, selection.shape.size())) {
    try {
      check(selection, each);
    } catch (const Error& error) {
      return fmt::format(
          "{}{} on {} ranks{}{}{} is wrong: {}", each.function.name(),
          each.function.collective == barrier ? "" : fmt::format(" of {} bytes", each.count * each.type_size),
          selection.shape.size(), each.root == 0 ? "" : fmt::format(" with root {}", each.root),
          each.in_place ? " in place" : "", each.counts.empty() ? "" : " with unequal blocks", error.what());
    }
  }
  return std::nullopt;
}

}  // namespace mpiemu::study
