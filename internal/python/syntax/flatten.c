// Parses a file and flattens its tree in one call from Go.
#include "flatten.h"

#include <stdlib.h>
#include <time.h>

#include "arena.h"

// The part of tree-sitter 0.25's api.h that is used here. go-tree-sitter links
// the library, and cgo cannot include a header from another module.
typedef struct { uint32_t row, column; } TSPoint;
typedef struct { uint32_t context[4]; const void *id, *tree; } TSNode;
typedef struct { const void *tree, *id; uint32_t context[3]; } TSTreeCursor;
typedef struct {
  void *payload;
  const char *(*read)(void *, uint32_t, TSPoint, uint32_t *);
  int encoding;
  void *decode;
} TSInput;
typedef struct { void *payload; uint32_t current_byte_offset; bool has_error; } TSParseState;
typedef struct { void *payload; bool (*progress_callback)(TSParseState *); } TSParseOptions;

void ts_set_allocator(void *(*)(size_t), void *(*)(size_t, size_t), void *(*)(void *, size_t), void (*)(void *));
void *ts_parser_new(void);
void ts_parser_delete(void *);
bool ts_parser_set_language(void *, const void *);
void *ts_parser_parse_with_options(void *, const void *, TSInput, TSParseOptions);
TSNode ts_tree_root_node(const void *);
uint16_t ts_node_symbol(TSNode);
uint32_t ts_node_start_byte(TSNode);
uint32_t ts_node_end_byte(TSNode);
bool ts_node_has_error(TSNode);
TSTreeCursor ts_tree_cursor_new(TSNode);
TSNode ts_tree_cursor_current_node(const TSTreeCursor *);
uint16_t ts_tree_cursor_current_field_id(const TSTreeCursor *);
bool ts_tree_cursor_goto_first_child(TSTreeCursor *);
bool ts_tree_cursor_goto_next_sibling(TSTreeCursor *);
bool ts_tree_cursor_goto_parent(TSTreeCursor *);

// Some input takes the parser quadratic time, so it gets a bounded amount of CPU
// time: some thirty times what real code takes, and little once it has met an error.
enum { BASE_MS = 500, BYTES_PER_MS = 200, RECOVERY_MS = 50, STEPS_PER_LOOK = 4 };
enum { ERROR_SYMBOL = 65535 };

typedef struct {
  const char *text;
  uint32_t length, steps, offset;
  bool invalid;
  int64_t deadline;
} source;

// go-tree-sitter would send every allocation through a call back into Go.
void flat_use_arena(void) { ts_set_allocator(arena_malloc, arena_calloc, arena_realloc, arena_free); }

static const char *read_source(void *payload, uint32_t offset, TSPoint point, uint32_t *length) {
  source *s = payload;
  *length = offset < s->length ? s->length - offset : 0;
  return *length ? s->text + offset : "";
}

static int64_t cpu_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static bool gives_up(TSParseState *state) {
  source *s = state->payload;
  if (!s->invalid) s->offset = state->current_byte_offset;
  if (state->has_error && !s->invalid) {
    s->invalid = true;
    s->deadline = cpu_ms() + RECOVERY_MS;
  }
  return ++s->steps % STEPS_PER_LOOK == 0 && cpu_ms() > s->deadline;
}

static uint32_t push(flat_list *list, TSNode node, uint32_t parent, uint8_t kind, uint8_t field) {
  if (list->length == list->capacity) {
    list->capacity = list->capacity * 2 + 1024;
    list->items = realloc(list->items, list->capacity * sizeof(flat_record));
    if (!list->items) abort();
  }
  list->items[list->length] =
      (flat_record){ts_node_start_byte(node), ts_node_end_byte(node), parent, list->length + 1, kind, field};
  return list->length++;
}

static void flatten(TSTreeCursor *cursor, const flat_tables *tables, flat_result *out, uint32_t parent, uint32_t depth) {
  TSNode node = ts_tree_cursor_current_node(cursor);
  uint8_t kind = tables->kinds[ts_node_symbol(node)];
  if (kind == FLAT_DROP) return;
  if (kind == FLAT_COMMENT) {
    push(&out->comments, node, 0, kind, 0);
    return;
  }
  uint8_t field = tables->fields[ts_tree_cursor_current_field_id(cursor)];
  if (kind == FLAT_TOKEN && field != tables->operator_field) return;
  if (depth > tables->max_depth) {
    out->status = FLAT_TOO_DEEP;
    out->offset = ts_node_start_byte(node);
    return;
  }
  uint32_t self = push(&out->nodes, node, parent, kind, field);
  if (kind != FLAT_TOKEN && ts_tree_cursor_goto_first_child(cursor)) {
    do flatten(cursor, tables, out, self, depth + 1);
    while (out->status == FLAT_OK && ts_tree_cursor_goto_next_sibling(cursor));
    ts_tree_cursor_goto_parent(cursor);
  }
  out->nodes.items[self].after = out->nodes.length;
}

// Descends to the first node that is in error and has no child that is.
static uint32_t first_error(TSTreeCursor *cursor) {
  TSNode found = ts_tree_cursor_current_node(cursor);
  bool more = ts_tree_cursor_goto_first_child(cursor);
  while (more) {
    TSNode node = ts_tree_cursor_current_node(cursor);
    bool faulty = ts_node_has_error(node) || ts_node_symbol(node) == ERROR_SYMBOL;
    if (faulty) found = node;
    more = faulty ? ts_tree_cursor_goto_first_child(cursor) : ts_tree_cursor_goto_next_sibling(cursor);
  }
  return ts_node_start_byte(found);
}

flat_result flat_parse(const void *language, const flat_tables *tables, const char *text, uint32_t length) {
  flat_result out = {0};
  source s = {text, length, .deadline = cpu_ms() + BASE_MS + length / BYTES_PER_MS};
  void *parser = ts_parser_new();
  ts_parser_set_language(parser, language);
  void *tree = ts_parser_parse_with_options(parser, NULL, (TSInput){&s, read_source}, (TSParseOptions){&s, gives_up});
  ts_parser_delete(parser);
  if (!tree) {
    arena_drop();
    return (flat_result){.status = s.invalid ? FLAT_INVALID : FLAT_TOO_SLOW, .offset = s.offset};
  }
  TSNode root = ts_tree_root_node(tree);
  TSTreeCursor cursor = ts_tree_cursor_new(root);
  if (ts_node_has_error(root)) {
    out.status = FLAT_INVALID;
    out.offset = first_error(&cursor);
  } else {
    flatten(&cursor, tables, &out, 0, 0);
  }
  arena_drop();
  return out;
}
