#include <algorithm>

#include "mpi/api.h"

namespace mpiemu::mpi::api {
namespace {

using Piece = Datatype::Piece;

std::vector<int> joined(std::initializer_list<std::span<const int>> lists) {
  std::vector<int> all;
  for (const std::span<const int> list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

std::span<const int> one(const int& number) { return {&number, 1}; }

Count length(int given) { return not_negative(given, "a block's length", MPI_ERR_ARG); }

// `piece(i)` describes each block.
template <typename Describe>
Datatype listed(int count, Describe piece, bool pads = false) {
  std::vector<Piece> pieces;
  pieces.reserve(not_negative(count, "the count"));
  for (int index = 0; index < count; ++index) pieces.push_back(piece(index));
  return Datatype::of(std::move(pieces), pads);
}

// Part of an array, built from the axis that varies fastest. `take(axis, row)` picks from the rows along an axis.
template <typename Take>
Datatype part_of_array(Type row, std::span<const int> sizes, int order, Take take) {
  if (sizes.empty()) throw MpiError(MPI_ERR_DIMS, "an array needs at least one dimension");
  if (order != MPI_ORDER_C && order != MPI_ORDER_FORTRAN) throw MpiError(MPI_ERR_ARG, "{} is no storage order", order);
  for (std::size_t step = 0; step < sizes.size(); ++step) {
    const std::size_t axis = order == MPI_ORDER_C ? sizes.size() - 1 - step : step;
    Datatype part = Datatype::of(take(axis, row));
    part.resize(0, sizes[axis] * row->extent());
    row = std::make_shared<const Datatype>(std::move(part));
  }
  return *row;
}

// The rows that one of `processes` gets when they are dealt out in blocks.
std::vector<Piece> dealt_rows(const Type& row, Count rows, Count block, Count processes, Count position) {
  const Count round = block * processes;
  const Count from_mine = std::max<Count>(rows - position * block, 0);
  const Count whole = from_mine / round;
  const Bytes extent = row->extent();
  return {{row, position * block * extent, block, whole, round * extent},
          {row, (position * block + whole * round) * extent, std::min(block, from_mine % round)}};
}

}  // namespace

void Type_contiguous(Rank& self, int count, MPI_Datatype old, MPI_Datatype* made) {
  const Type& type = self.type(old);
  out(made) = self.add_type(Datatype::of({{type, 0, not_negative(count, "the count")}}),
                            {MPI_COMBINER_CONTIGUOUS, {count}, {}, {type}});
}

void Type_vector(Rank& self, int count, int block, int stride, MPI_Datatype old, MPI_Datatype* made) {
  const Type& type = self.type(old);
  out(made) =
      self.add_type(Datatype::of({{type, 0, length(block), not_negative(count, "the count"), stride * type->extent()}}),
                    {MPI_COMBINER_VECTOR, {count, block, stride}, {}, {type}});
}

void Type_create_hvector(Rank& self, int count, int block, MPI_Aint stride, MPI_Datatype old, MPI_Datatype* made) {
  const Type& type = self.type(old);
  out(made) = self.add_type(Datatype::of({{type, 0, length(block), not_negative(count, "the count"), stride}}),
                            {MPI_COMBINER_HVECTOR, {count, block}, {stride}, {type}});
}

void Type_indexed(Rank& self, int count, const int blocks[], const int offsets[], MPI_Datatype old,
                  MPI_Datatype* made) {
  const Type& type = self.type(old);
  Datatype::Recipe recipe{
      MPI_COMBINER_INDEXED, joined({one(count), array(blocks, count), array(offsets, count)}), {}, {type}};
  const auto piece = [&](int at) { return Piece{type, offsets[at] * type->extent(), length(blocks[at])}; };
  out(made) = self.add_type(listed(count, piece), std::move(recipe));
}

void Type_create_hindexed(Rank& self, int count, const int blocks[], const MPI_Aint offsets[], MPI_Datatype old,
                          MPI_Datatype* made) {
  const Type& type = self.type(old);
  const std::span<const MPI_Aint> places = array(offsets, count);
  Datatype::Recipe recipe{
      MPI_COMBINER_HINDEXED, joined({one(count), array(blocks, count)}), {places.begin(), places.end()}, {type}};
  out(made) = self.add_type(listed(count, [&](int at) { return Piece{type, places[at], length(blocks[at])}; }),
                            std::move(recipe));
}

void Type_create_indexed_block(Rank& self, int count, int block, const int offsets[], MPI_Datatype old,
                               MPI_Datatype* made) {
  const Type& type = self.type(old);
  Datatype::Recipe recipe{
      MPI_COMBINER_INDEXED_BLOCK, joined({one(count), one(block), array(offsets, count)}), {}, {type}};
  const auto piece = [&](int at) { return Piece{type, offsets[at] * type->extent(), length(block)}; };
  out(made) = self.add_type(listed(count, piece), std::move(recipe));
}

void Type_create_hindexed_block(Rank& self, int count, int block, const MPI_Aint offsets[], MPI_Datatype old,
                                MPI_Datatype* made) {
  const Type& type = self.type(old);
  const std::span<const MPI_Aint> places = array(offsets, count);
  out(made) = self.add_type(listed(count, [&](int at) { return Piece{type, places[at], length(block)}; }),
                            {MPI_COMBINER_HINDEXED_BLOCK, {count, block}, {places.begin(), places.end()}, {type}});
}

void Type_create_struct(Rank& self, int count, const int blocks[], const MPI_Aint offsets[],
                        const MPI_Datatype members[], MPI_Datatype* made) {
  const std::span<const MPI_Aint> places = array(offsets, count);
  Datatype::Recipe recipe{
      MPI_COMBINER_STRUCT, joined({one(count), array(blocks, count)}), {places.begin(), places.end()}};
  for (const MPI_Datatype member : array(members, count)) recipe.types.push_back(self.type(member));
  Datatype type = listed(count, [&](int at) { return Piece{recipe.types[at], places[at], length(blocks[at])}; }, true);
  out(made) = self.add_type(std::move(type), std::move(recipe));
}

void Type_create_subarray(Rank& self, int axes, const int sizes[], const int lengths[], const int starts[], int order,
                          MPI_Datatype old, MPI_Datatype* made) {
  const Type& type = self.type(old);
  Datatype::Recipe recipe{
      MPI_COMBINER_SUBARRAY,
      joined({one(axes), array(sizes, axes), array(lengths, axes), array(starts, axes), one(order)}),
      {},
      {type}};
  const auto take = [&](std::size_t axis, const Type& row) {
    if (lengths[axis] < 0 || starts[axis] < 0 || Count{starts[axis]} + lengths[axis] > sizes[axis]) {
      throw MpiError(MPI_ERR_ARG, "in dimension {}, {} items from {} do not lie within {}", axis, lengths[axis],
                     starts[axis], sizes[axis]);
    }
    return std::vector<Piece>{{row, starts[axis] * row->extent(), lengths[axis]}};
  };
  out(made) = self.add_type(part_of_array(type, array(sizes, axes), order, take), std::move(recipe));
}

void Type_create_darray(Rank& self, int size, int rank, int axes, const int sizes[], const int distributions[],
                        const int blocks[], const int processes[], int order, MPI_Datatype old, MPI_Datatype* made) {
  const Type& type = self.type(old);
  Datatype::Recipe recipe{MPI_COMBINER_DARRAY,
                          joined({one(size), one(rank), one(axes), array(sizes, axes), array(distributions, axes),
                                  array(blocks, axes), array(processes, axes), one(order)}),
                          {},
                          {type}};
  std::vector<int> position(axes);
  Count grid = 1;
  for (int axis = axes - 1; axis >= 0 && grid > 0 && grid <= size; grid *= processes[axis--]) {
    position[axis] = static_cast<int>(rank / grid % std::max(processes[axis], 1));
  }
  if (grid != size || rank < 0 || rank >= size)
    throw MpiError(MPI_ERR_ARG, "the grid of processes does not match the size and rank");
  const auto take = [&](std::size_t axis, const Type& row) {
    const Count even_share = (sizes[axis] + processes[axis] - 1) / processes[axis];
    Count block = distributions[axis] == MPI_DISTRIBUTE_NONE ? sizes[axis] : blocks[axis];
    if (block == MPI_DISTRIBUTE_DFLT_DARG) block = distributions[axis] == MPI_DISTRIBUTE_CYCLIC ? 1 : even_share;
    if (block < (distributions[axis] == MPI_DISTRIBUTE_BLOCK ? std::max<Count>(even_share, 1) : 1)) {
      throw MpiError(MPI_ERR_ARG, "in dimension {}, blocks of {} are too small", axis, block);
    }
    return dealt_rows(row, sizes[axis], block, processes[axis], position[axis]);
  };
  out(made) = self.add_type(part_of_array(type, array(sizes, axes), order, take), std::move(recipe));
}

void Type_create_resized(Rank& self, MPI_Datatype old, MPI_Aint lower, MPI_Aint extent, MPI_Datatype* made) {
  const Type& type = self.type(old);
  Datatype resized = Datatype::of({{type}});
  resized.resize(lower, extent);
  out(made) = self.add_type(std::move(resized), {MPI_COMBINER_RESIZED, {}, {lower, extent}, {type}});
}

void Type_dup(Rank& self, MPI_Datatype old, MPI_Datatype* made) {
  const Type type = self.type(old);
  out(made) = self.add_type(Datatype::of({{type}}), {MPI_COMBINER_DUP, {}, {}, {type}});
  self.types[*made]->committed = predefined_type(old) != nullptr || self.types[old]->committed;
  auto& labels = self.extras().type_labels;
  if (labels.contains(old)) labels[*made].attributes = copy_attributes(labels[old].attributes, old);
}

void Type_commit(Rank& self, MPI_Datatype* type) {
  if (predefined_type(out(type)) == nullptr) self.types[*type]->committed = true;
}

void Type_free(Rank& self, MPI_Datatype* type) {
  auto& labels = self.extras().type_labels;
  if (self.types.has(out(type)) && labels.contains(*type)) {
    delete_attributes(labels[*type].attributes, *type);
    labels.erase(*type);
  }
  self.types.take(*type);
}

}  // namespace mpiemu::mpi::api
