#include <stdbool.h>
#include <stdint.h>

// One node, laid out as the Go type record.
typedef struct {
  uint32_t start, end, parent, after;
  uint8_t kind, field, unused[2];
} flat_record;

// What a symbol's entry in flat_tables.kinds may be, besides a kind.
enum { FLAT_DROP = 0, FLAT_TOKEN = 2, FLAT_COMMENT = 255 };

typedef struct {
  uint8_t kinds[512], fields[64];
  uint8_t operator_field;
  uint32_t max_depth;
} flat_tables;

typedef enum { FLAT_OK, FLAT_INVALID, FLAT_TOO_DEEP, FLAT_TOO_SLOW } flat_status;

typedef struct {
  flat_record *items; // the caller frees it
  uint32_t length, capacity;
} flat_list;

typedef struct {
  flat_list nodes, comments;
  flat_status status;
  uint32_t offset; // of the fault
} flat_result;

void flat_use_arena(void);
flat_result flat_parse(const void *language, const flat_tables *tables, const char *text, uint32_t length);
