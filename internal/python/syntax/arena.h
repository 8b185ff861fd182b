#include <stdlib.h>
#include <string.h>

// While a file is parsed, tree-sitter's memory comes from an arena that is dropped
// whole, which is faster than taking its tree apart. Small blocks are reused by size.
enum { GRAIN = 16, SIZES = 64, CHUNK = 1 << 20 };
typedef struct block { size_t size; struct block *next; } block; // the header before each block
static _Thread_local struct { char *at, *end; block *chunks, *spare[SIZES]; } arena;

static void *arena_malloc(size_t size) {
  size = (size + GRAIN - 1) / GRAIN * GRAIN;
  block *b = size / GRAIN < SIZES ? arena.spare[size / GRAIN] : NULL;
  if (b) {
    arena.spare[size / GRAIN] = b->next;
    return b + 1;
  }
  if ((size_t)(arena.end - arena.at) < size + sizeof(block)) {
    block *chunk = malloc(CHUNK + size + 2 * sizeof(block));
    if (!chunk) abort();
    chunk->next = arena.chunks;
    arena.chunks = chunk;
    arena.at = (char *)(chunk + 1);
    arena.end = arena.at + CHUNK + size + sizeof(block);
  }
  b = (block *)arena.at;
  arena.at += size + sizeof(block);
  b->size = size;
  return b + 1;
}

static void arena_free(void *memory) {
  if (!memory) return;
  block *b = (block *)memory - 1;
  if (b->size / GRAIN >= SIZES) return;
  b->next = arena.spare[b->size / GRAIN];
  arena.spare[b->size / GRAIN] = b;
}

static void *arena_calloc(size_t count, size_t size) { return memset(arena_malloc(count * size), 0, count * size); }

static void *arena_realloc(void *memory, size_t size) {
  size_t had = memory ? ((block *)memory - 1)->size : 0;
  if (memory && size <= had) return memory;
  void *moved = arena_malloc(size);
  if (memory) memcpy(moved, memory, had);
  arena_free(memory);
  return moved;
}

static void arena_drop(void) {
  for (block *chunk = arena.chunks, *next; chunk; chunk = next) {
    next = chunk->next;
    free(chunk);
  }
  memset(&arena, 0, sizeof arena);
}
