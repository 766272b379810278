#pragma once

#include <bit>

#include "colls/algorithm.hpp"

namespace mpiemu::colls {

constexpr bool is_power_of_two(int number) { return std::has_single_bit(static_cast<unsigned>(number)); }
constexpr int power_of_two_within(int number) {
  return static_cast<int>(std::bit_floor(static_cast<unsigned>(number)));
}

inline constexpr Restriction not_two_ranks{[](const Call& call, Parameters) { return call.size != 2; },
                                           "it needs exactly two ranks"};
inline constexpr Restriction odd_ranks{[](const Call& call, Parameters) { return call.size % 2 == 1; },
                                       "the number of ranks is odd"};
inline constexpr Restriction not_a_power_of_two{
    [](const Call& call, Parameters) { return !is_power_of_two(call.size); },
    "the number of ranks is not a power of two"};
inline constexpr Restriction non_commutative{[](const Call& call, Parameters) { return !call.arguments.commutative; },
                                             "the operation is not commutative"};
inline constexpr Restriction fewer_elements_than_ranks{
    [](const Call& call, Parameters) { return call.count() < call.size; }, "there are fewer elements than ranks"};
inline constexpr Restriction too_short_to_halve{
    [](const Call& call, Parameters) { return call.count() < power_of_two_within(call.size); },
    "there are too few elements to halve among the ranks"};
inline constexpr Restriction within_a_team{[](const Call& call, Parameters) { return call.shape == nullptr; },
                                           "the call is itself one level of another"};

}  // namespace mpiemu::colls
