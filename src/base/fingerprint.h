/* In C, since the recorder uses it too. */
#pragma once

#include <stdint.h>
#include <string.h>

/* Tells whether a buffer has changed, from 16 words spread over it, its first and last among them. */
static inline uint64_t fingerprint(const void* data, int64_t size) {
  uint64_t hash = 0;
  for (int64_t sample = 0; sample < 16 && data && size >= 8; sample++) {
    uint64_t word = 0;
    memcpy(&word, (const char*)data + (size - 8) * sample / 15, sizeof word);
    hash = (hash + word) * 0x9E3779B97F4A7C15;
  }
  return hash;
}
