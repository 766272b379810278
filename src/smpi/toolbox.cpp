#include <fmt/core.h>

#include <cstdarg>
#include <deque>

#include "smpi/entry.hpp"

using namespace mpiemu;
using namespace mpiemu::smpi;

struct mpiemu_queue {
  std::size_t item_size;
  void (*free_item)(void*);
  std::deque<std::vector<char>> items;
};

namespace {

std::string formatted(const char* format, va_list arguments) {
  char* text = nullptr;
  if (vasprintf(&text, format, arguments) < 0) return format;
  return std::unique_ptr<char, decltype(&free)>(text, free).get();
}

template <typename Number>
Number whole_number(const char* text, const char* complaint, Number (*parse)(const char*, char**)) {
  char* end = nullptr;
  const Number number = parse(text, &end);
  if (end == text || *end != '\0') xbt_die("%s: '%s'", complaint, text);
  return number;
}

}  // namespace

extern "C" {

void mpiemu_log(const char* category, const char* level, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const std::string text = formatted(format, arguments);
  va_end(arguments);
  port::Port& port = port::current_port();
  const int rank = port.identity().rank;
  std::fprintf(stderr, "[%s:%d:(%d) %f] [%s/%s] %s\n", port.node_name().c_str(), rank, rank + 1, to_seconds(port.now()),
               category, level, text.c_str());
}

void xbt_die(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const std::string text = formatted(format, arguments);
  va_end(arguments);
  port::current_port().fail(1, text);
}

long xbt_str_parse_int(const char* text, const char* complaint) {
  return whole_number<long>(text, complaint, [](const char* start, char** end) { return std::strtol(start, end, 10); });
}
double xbt_str_parse_double(const char* text, const char* complaint) {
  return whole_number<double>(text, complaint, std::strtod);
}

xbt_dynar_t xbt_dynar_new(unsigned long item_size, void (*free_item)(void*)) {
  return new mpiemu_queue{item_size, free_item};
}

void xbt_dynar_free(xbt_dynar_t* queue) {
  const std::unique_ptr<mpiemu_queue> freed(std::exchange(*queue, nullptr));
  if (!freed || freed->free_item == nullptr) return;
  for (std::vector<char>& item : freed->items) freed->free_item(item.data());
}

unsigned long xbt_dynar_length(xbt_dynar_t queue) { return queue == nullptr ? 0 : queue->items.size(); }

void xbt_dynar_push(xbt_dynar_t queue, const void* item) {
  const auto* const bytes = static_cast<const char*>(item);
  queue->items.emplace_back(bytes, bytes + queue->item_size);
}

void xbt_dynar_shift(xbt_dynar_t queue, void* item) {
  if (queue->items.empty()) xbt_die("xbt_dynar_shift: the queue is empty");
  if (item != nullptr) {
    std::ranges::copy(queue->items.front(), static_cast<char*>(item));
  } else if (queue->free_item != nullptr) {
    queue->free_item(queue->items.front().data());
  }
  queue->items.pop_front();
}
}
