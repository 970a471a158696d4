#include "tests/unit/cpu/check_beam.h"

#include "tests/unit/cpu/compare.h"

#define ACCURACY 1e-3
#define POSITION_ACCURACY 0.01

/* The samples from `start` to just before `end`. */
struct span {
    size_t start, end;
};

struct beam {
    const struct fs_expected *samples;
    enum fs_beam_state state;
    double background, sigma;
    struct span across, down;
    struct fs_moments found;
    bool doubtful; /* rounding decides something */
};

static bool in_corner(const struct fs_expected *samples, size_t x, size_t y)
{
    size_t width = (35 * samples->width + 999) / 1000, height = (35 * samples->height + 999) / 1000;
    return (x < width || x >= samples->width - width) && (y < height || y >= samples->height - height) &&
           isfinite(fs_expected_at(samples, x, y));
}

/* Differences from one of the samples keep equal samples exact. */
static bool measure_corners(struct beam *beam)
{
    const struct fs_expected *samples = beam->samples;
    double count = 0, first = 0, sum = 0, squares = 0;
    for (size_t y = 0; y < samples->height; y++) {
        for (size_t x = 0; x < samples->width; x++) {
            if (!in_corner(samples, x, y))
                continue;
            double value = fs_expected_at(samples, x, y);
            first = count++ ? first : value;
            sum += value - first;
            squares += (value - first) * (value - first);
        }
    }
    if (!count)
        return false;
    beam->background = first + sum / count;
    beam->sigma = sqrt(fmax(squares / count - (sum / count) * (sum / count), 0));
    return true;
}

/* How far rounding may have moved the background. */
static double level_doubt(const struct beam *beam)
{
    return beam->sigma ? 1e-9 * beam->sigma + 1e-14 * fabs(beam->background) : 0;
}

static double weight_at(struct beam *beam, double clip, size_t x, size_t y)
{
    double value = fs_expected_at(beam->samples, x, y);
    if (!isfinite(value))
        return 0;
    if (isinf(clip))
        return value - beam->background;
    double cutoff = beam->background + clip * beam->sigma;
    beam->doubtful |= fabs(value - cutoff) < (1 + clip) * level_doubt(beam);
    return value > cutoff ? value - beam->background : 0;
}

static struct span within(double mean, double reach, size_t side)
{
    double start = fmin(fmax(ceil(mean - reach), 0), side);
    return (struct span){start, fmin(fmax(floor(mean + reach) + 1, start), side)};
}

static bool same_span(struct span a, struct span b)
{
    return a.start == b.start && a.end == b.end;
}

/* `weighed` spans the samples that have a weight, and `doubt` is that of the variance. */
static struct span next_span(struct beam *beam, struct span weighed, double mean, double variance,
                             double doubt, size_t side)
{
    if (weighed.end - weighed.start == 1)
        return weighed;
    struct span least = within(mean, 6 * sqrt(fmax(variance - doubt, 0)) - 1e-6, side);
    beam->doubtful |= !same_span(least, within(mean, 6 * sqrt(fmax(variance + doubt, 0)) + 1e-6, side));
    return least;
}

static void include(struct span *span, size_t position)
{
    span->start = FS_MIN(span->start, position);
    span->end = FS_MAX(span->end, position + 1);
}

static void find_spread(struct beam *beam, double clip)
{
    struct fs_moments *found = &beam->found;
    for (size_t y = beam->down.start; y < beam->down.end; y++) {
        for (size_t x = beam->across.start; x < beam->across.end; x++) {
            double share = weight_at(beam, clip, x, y) / found->total, dx = x - found->x, dy = y - found->y;
            found->xx += share * dx * dx;
            found->yy += share * dy * dy;
            found->xy += share * dx * dy;
        }
    }
}

/* `clip` is infinite where every sample is weighed. */
static enum fs_beam_state take_round(struct beam *beam, double clip)
{
    size_t width = beam->samples->width, height = beam->samples->height;
    struct span across = {width, 0}, down = {height, 0};
    double total = 0, x_sum = 0, y_sum = 0, doubt = 0;
    bool negative = false;
    for (size_t y = beam->down.start; y < beam->down.end; y++) {
        for (size_t x = beam->across.start; x < beam->across.end; x++) {
            double weight = weight_at(beam, clip, x, y);
            doubt += weight || isinf(clip) ? 1e-13 * fabs(weight) + level_doubt(beam) : 0;
            if (!weight)
                continue;
            include(&across, x);
            include(&down, y);
            negative |= weight < 0;
            total += weight;
            x_sum += weight * x;
            y_sum += weight * y;
        }
    }
    beam->doubtful |= fabs(total) * 1e-5 < doubt;
    if (total <= 0)
        return FS_BEAM_NONE;
    const struct fs_moments *found = &beam->found;
    beam->found = (struct fs_moments){.total = total, .x = x_sum / total, .y = y_sum / total};
    find_spread(beam, clip);

    double x_doubt = doubt / total * width * width, y_doubt = doubt / total * height * height;
    double least = found->xx + found->yy - hypot(found->xx - found->yy, 2 * found->xy);
    beam->doubtful |= negative && fabs(least) < 1e-8 * fabs(found->xx + found->yy) + x_doubt + y_doubt;
    if (negative && least < 0)
        return FS_BEAM_NONE;
    across = next_span(beam, across, found->x, found->xx, x_doubt, width);
    down = next_span(beam, down, found->y, found->yy, y_doubt, height);
    bool same = same_span(across, beam->across) && same_span(down, beam->down);
    beam->across = across;
    beam->down = down;
    return same ? FS_BEAM_CONVERGED : FS_BEAM_UNSETTLED;
}

static bool same_width(const char *what, double got, double variance)
{
    double width = 4 * sqrt(fmax(variance, 0));
    return fs_near(what, 0, 4 * sqrt(got), width, ACCURACY * width + POSITION_ACCURACY);
}

bool fs_check_beam(const struct fs_measured *measured, const struct fs_expected *samples)
{
    const struct fs_settings *settings = measured->plan->settings;
    struct beam beam = {.samples = samples, .across = {0, samples->width}, .down = {0, samples->height}};
    if (measure_corners(&beam))
        beam.state = take_round(&beam, settings->strict_beam ? 3 : settings->clip);
    for (unsigned more = 0; more < 10 && beam.state == FS_BEAM_UNSETTLED && !beam.doubtful; more++)
        beam.state = take_round(&beam, settings->strict_beam ? INFINITY : settings->clip);
    if (beam.doubtful)
        return true;

    const struct fs_beam *got = fs_measured_array(measured, FS_BEAM);
    const struct fs_moments *found = &beam.found;
    if (!fs_near("beam state", 0, got->state, beam.state, 0))
        return false;
    return beam.state == FS_BEAM_NONE ||
           (fs_near("beam background", 0, got->background, beam.background,
                    FS_SUM_ACCURACY * (fabs(beam.background) + beam.sigma)) &&
            fs_near("beam total", 0, got->found.total, found->total, ACCURACY * found->total) &&
            fs_near("beam x", 0, got->found.x, found->x, POSITION_ACCURACY) &&
            fs_near("beam y", 0, got->found.y, found->y, POSITION_ACCURACY) &&
            same_width("beam width", got->found.xx, found->xx) &&
            same_width("beam height", got->found.yy, found->yy) &&
            fs_near("beam xy", 0, got->found.xy, found->xy,
                    ACCURACY * sqrt(fabs(found->xx * found->yy)) + 1e-5));
}
