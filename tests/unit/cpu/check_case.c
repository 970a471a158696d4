#include "tests/unit/cpu/check_case.h"

#include "tests/unit/cpu/check_totals.h"
#include "tests/unit/cpu/compare.h"

static double image_sample(const uint8_t *image, enum fs_sample sample, size_t index)
{
    const struct fs_sample_type *type = &fs_samples[sample];
    uint32_t bits = 0;
    memcpy(&bits, image + index * type->bytes, type->bytes);
    if (type->is_float)
        return fs_float_from_bits(bits);
    return bits > type->largest ? bits + 2 * type->least : bits;
}

static bool check_image(const uint8_t *image, const struct fs_expected *plane)
{
    for (size_t i = 0; i < plane->width * plane->height; i++) {
        double expected = plane->excluded[i] && !fs_sample_is_float(plane->sample) ? 0 : plane->values[i];
        if (!fs_near("image", i, image_sample(image, plane->sample, i), expected, 0))
            return false;
    }
    return true;
}

static bool check_window(const struct fs_case *made, uint32_t channel, uint32_t index)
{
    static const struct fs_outline everything = {.bounds = {0, 0, FS_MAX_SIDE, FS_MAX_SIDE}};
    const struct fs_region *region = index ? &made->settings.regions[index - 1] : NULL;
    const struct fs_expected *plane = &made->planes[channel];
    struct fs_expected samples = fs_expected_region(plane, region ? &region->outline : &everything);
    if (!region) { /* an empty plane keeps its other side */
        samples.width = plane->width;
        samples.height = plane->height;
    }
    bool same =
        (region || !fs_settings_ask_for(&made->settings, FS_STAT_IMAGE) ||
         check_image(made->work.image + made->plan->channels[channel].image, plane)) &&
        fs_check_totals(&(struct fs_measured){made->plan, made->work.totals, channel, index}, &samples);
    if (!same)
        fprintf(stderr, "  in channel %s, window %u, of %zux%zu samples\n",
                made->plan->channels[channel].name, index, samples.width, samples.height);
    if (!same && region)
        fs_region_describe(region);
    fs_expected_free(&samples);
    return same;
}

bool fs_check_case(const struct fs_case *made)
{
    bool same = fs_case_fences_hold(made);
    if (!same)
        fprintf(stderr, "bytes beside the totals or the image were overwritten\n");
    same = same && fs_near("channels", 0, made->plan->channel_count, made->plane_count, 0);
    for (uint32_t channel = 0; channel < made->plane_count; channel++)
        for (uint32_t i = 0; same && i <= made->settings.region_count; i++)
            same = check_window(made, channel, i);
    if (!same)
        fs_case_describe(made);
    return same;
}
