/* Cells of CSV, quoted as RFC 4180 says. */
#pragma once

#include <stdio.h>

/* A number or other JSON, as it is. */
void fs_write_cell(FILE *out, const char *bytes, size_t length);

/* Text that must stay text in a spreadsheet, and be safe on a terminal. */
void fs_write_text_cell(FILE *out, const char *text);
