/* Compares all that an engine made of a case with what it should have. */
#pragma once

#include "tests/unit/cpu/random_case.h"

/* On the first difference it describes the case on standard error. */
bool fs_check_case(const struct fs_case *made);
