#include "stats/reference.h"

#include <math.h>
#include <string.h>

#define LETTERS_AND_DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"

bool fs_is_reference_name(const char *text)
{
    size_t length = strspn(text, LETTERS_AND_DIGITS "_-.");
    return strspn(text, LETTERS_AND_DIGITS) && !text[length] && length <= FS_MAX_REFERENCE_NAME;
}

void fs_reference_summarize(struct fs_reference *reference)
{
    uint64_t positives = 0;
    double sum = 0;
    int32_t largest = -1;
    for (size_t i = 0, count = (size_t)reference->width * reference->height; i < count; i++) {
        float value = reference->values[i];
        bool positive = value > 0 && value < INFINITY;
        positives += positive;
        sum += positive ? value : 0;
        largest = FS_MAX(largest, fs_label_of(value));
    }
    reference->label_count = largest + 1;
    reference->positive_mean = positives ? sum / (double)positives : 1;
}
