#pragma once

#include <boost/mp11/algorithm.hpp>
#include <cstddef>
#include <cstring>
#include <new>
#include <span>
#include <vector>

// Typed values, one after the other in a run of bytes that means the same in any process of this build.
namespace mpiemu::port {

template <typename... Types>
using List = boost::mp11::mp_list<Types...>;

// A value whose type names an `Item` is followed by any number of those.
template <typename Value>
concept HasItems = requires { typename Value::Item; };

// One value of a batch, and an iterator over them.
template <typename Types>
class Record {
 public:
  struct Header {
    std::uint16_t type;
    std::uint16_t padding;  // after the items
    std::uint32_t words;    // of 8 bytes, in the whole record
  };

  static constexpr std::size_t padded(std::size_t bytes) { return (bytes + 7) / 8 * 8; }
  template <typename Value>
  static constexpr std::size_t type_of = boost::mp11::mp_find<Types, Value>::value;

  explicit Record(const std::byte* start = nullptr) : header_(reinterpret_cast<const Header*>(start)) {}

  // Of a value that lies in a batch.
  template <typename Value>
  static Record of(const Value& value) {
    return Record(reinterpret_cast<const std::byte*>(&value) - sizeof(Header));
  }

  std::size_t type() const { return header_->type; }
  template <typename... Values>
  bool is_any_of() const {
    return ((header_->type == type_of<Values>) || ...);
  }
  // Null if it is of another type.
  template <typename Value>
  const Value* as() const {
    return header_->type == type_of<Value> ? &value<Value>() : nullptr;
  }
  template <HasItems Value>
  std::span<const typename Value::Item> items() const {
    const std::size_t first = sizeof(Header) + padded(sizeof(Value));
    return {reinterpret_cast<const typename Value::Item*>(reinterpret_cast<const std::byte*>(header_) + first),
            (header_->words * sizeof(Header) - first - header_->padding) / sizeof(typename Value::Item)};
  }

  // Calls the visitor with the value, and with its items if it has any. It must be among `First`, which the list of
  // types begins with.
  template <typename First = Types, typename Visitor>
  decltype(auto) visit(Visitor&& visitor) const {
    return boost::mp11::mp_with_index<boost::mp11::mp_size<First>>(header_->type, [&](auto type) {
      using Value = boost::mp11::mp_at<Types, decltype(type)>;
      if constexpr (HasItems<Value>) {
        return visitor(value<Value>(), items<Value>());
      } else {
        return visitor(value<Value>());
      }
    });
  }

  Record operator*() const { return *this; }
  void operator++() { header_ += header_->words; }
  bool operator==(const Record&) const = default;

 private:
  template <typename Value>
  const Value& value() const {
    return *reinterpret_cast<const Value*>(header_ + 1);
  }

  const Header* header_;
};

// A batch as its reader sees it. It fits in two registers.
template <typename Types>
class Records {
 public:
  Records(std::span<const std::byte> all = {}, bool is_partial = false)
      : start_(all.data()), size_and_flag_(all.size() | (is_partial ? 1 : 0)) {}

  std::span<const std::byte> bytes() const { return {start_, size_and_flag_ & ~std::size_t{1}}; }
  // More of the same batch is to come.
  bool is_partial() const { return (size_and_flag_ & 1) != 0; }

  bool ends_with(Record<Types> record) const {
    ++record;
    return record == end();
  }

  Record<Types> begin() const { return Record<Types>(start_); }
  Record<Types> end() const { return Record<Types>(start_ + bytes().size()); }

 private:
  const std::byte* start_;
  std::size_t size_and_flag_;  // sizes are multiples of 8
};

template <typename Types>
class Batch {
 public:
  // The value stays where it is until the next is added.
  template <typename Value, typename Item = std::byte>
  Value& add(const Value& value, std::span<const Item> items = {}) {
    Value& added = *new (append<Value>(items.size_bytes())) Value(value);
    if (!items.empty())
      std::memcpy(&memory_[size_ - Layout::padded(items.size_bytes())], items.data(), items.size_bytes());
    return added;
  }

  // Copying a value that has just been put together stalls the processor, so the commonest are made in place.
  template <typename Value, typename... Fields>
  Value& emplace(Fields... fields) {
    return *new (append<Value>(0)) Value{fields...};
  }

  Records<Types> records() const { return {std::span(memory_.data(), size_)}; }
  std::size_t size() const { return size_; }
  void clear() { size_ = 0; }

 private:
  using Layout = Record<Types>;

  template <typename Value>
  void* append(std::size_t item_bytes) {
    static_assert(boost::mp11::mp_contains<Types, Value>() && std::is_trivially_copyable_v<Value>);
    using Header = typename Layout::Header;
    const std::size_t bytes = sizeof(Header) + Layout::padded(sizeof(Value)) + Layout::padded(item_bytes);
    const std::size_t start = size_;
    size_ += bytes;
    if (size_ > memory_.size()) [[unlikely]]
      grow();
    return new (&memory_[start]) Header{Layout::template type_of<Value>,
                                        static_cast<std::uint16_t>(Layout::padded(item_bytes) - item_bytes),
                                        static_cast<std::uint32_t>(bytes / sizeof(Header))} +
           1;
  }

  [[gnu::noinline]] void grow() { memory_.resize(size_); }

  std::size_t size_ = 0;
  std::vector<std::byte> memory_;
};

}  // namespace mpiemu::port
