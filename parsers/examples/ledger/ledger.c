/* A rowgate parser in freestanding C, for a small line-based format:
 *
 *   %ledger
 *   2024-03-01 -12.50 Coffee for the office
 *
 * Each line has a date, an amount and a memo, with spaces between them. The memo may hold spaces too.
 */
#include "rowgate.h"

ROWGATE_MANIFEST({
  "name": "ledger", "version": "1.0.0",
  "formats": [{"name": "ledger", "extensions": ["ledger"]}],
  "prefixes": ["%ledger"]
});

#define FIELDS 3

static uint8_t block[64 * 1024];

/* rowgate fails a parser that sends it anything but UTF-8, so a bad byte is ours to report. */
static int is_utf8(const uint8_t *text, const uint8_t *end) {
  while (text < end) {
    uint32_t code = *text++;
    if (code < 0x80) continue;
    if (code < 0xC2 || code > 0xF4) return 0;
    int more = code >= 0xF0 ? 3 : code >= 0xE0 ? 2 : 1;
    uint32_t least = more == 3 ? 0x10000 : more == 2 ? 0x800 : 0x80;
    for (code &= 0x3Fu >> more; more > 0; more--) {
      if (text == end || (*text & 0xC0) != 0x80) return 0;
      code = code << 6 | (*text++ & 0x3F);
    }
    if (code < least || code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF)) return 0;
  }
  return 1;
}

/* Returns whether to stop. */
static uint32_t emit_line(uint32_t number, const uint8_t *text, const uint8_t *end) {
  static const char NOT_UTF8[] = "the line is not UTF-8; save the file as UTF-8";
  struct rowgate_cell cells[FIELDS];
  uint32_t count = 0;
  if (end > text && end[-1] == '\r') end--;
  if (!is_utf8(text, end)) {
    cells[count++] = rowgate_cell(ROWGATE_BAD_ROW, NOT_UTF8, sizeof NOT_UTF8 - 1);
    text = end;
  }
  while (text < end) {
    const uint8_t *start = text;
    int is_memo = count == FIELDS - 1;
    while (text < end && (is_memo || *text != ' ')) text++;
    cells[count++] = rowgate_cell(is_memo ? ROWGATE_STRING : ROWGATE_RAW, start, (uint32_t)(text - start));
    while (text < end && *text == ' ') text++;
  }
  struct rowgate_row row = {number, count};
  return count > 0 && rowgate_emit_rows(&row, 1, cells, count);
}

void rowgate_parse(void) {
  static const char MARK[] = "%ledger";
  uint32_t length = rowgate_input_read(0, block, sizeof block);
  for (uint32_t at = 0; at < sizeof MARK - 1; at++) {
    if (at == length || block[at] != MARK[at]) {
      ROWGATE_NOTE({"note": "decline"});
      return;
    }
  }
  ROWGATE_NOTE({"note": "table", "format": "ledger", "layout": "records"});
  ROWGATE_NOTE({"note": "columns", "columns": [{"name": "day"}, {"name": "amount"}, {"name": "memo"}]});

  uint64_t offset = 0;
  uint32_t number = 1;
  for (; length > 0; length = rowgate_input_read(offset, block, sizeof block)) {
    uint32_t start = 0;
    for (uint32_t at = 0; at <= length; at++) {
      int ends_line = at < length ? block[at] == '\n' : length < sizeof block;
      if (!ends_line) continue;
      if (number > 1 && emit_line(number, block + start, block + at)) return;
      number++;
      start = at + 1;
    }
    if (start == 0) {
      ROWGATE_NOTE({"note": "refusal", "code": "malformed", "message": "a line is over 64 KiB; shorten its memo"});
      return;
    }
    /* A line that the block cuts in two is read again. */
    offset += start;
  }
}
