/* Formats that tools name and that we can't measure. */
#pragma once

struct fs_unsupported {
    const char *names; /* shell patterns between bars, in any letter case */
    const char *cause, *remedy;
};

/* Only for names that the look-up refused, since patterns cover others too. NULL if the name is unknown. */
const struct fs_unsupported *fs_unsupported_find(const char *name);
