/* The text report, and those of its parts that other formats use. */
#pragma once

#include "report/print.h"

void lt_write_text(struct lt_printer *printer, const struct lt_trace *trace);
/** All that follows the verdict: the stacks, the notes and the fingerprint. */
void lt_write_text_body(struct lt_printer *printer, const struct lt_trace *trace);
/** The trace's notes, one a line. */
void lt_print_notes(struct lt_printer *printer, const struct lt_trace *trace);
