#include "protocol/replies/settings_print.h"
#include "protocol/requests/settings_json.h"
#include "tests/unit/protocol/checks.h"

#include <cJSON.h>
#include <stdio.h>
#include <stdlib.h>

#define DEFAULTS                                                                                             \
    "{'stats':('count','block_sums','row_means'),'threshold':null,'block':16,'bins':256,'range':null,"       \
    "'percentiles':(1,50,99),'motion_threshold':null,'border':1,'labels':null,'min_area':1,'max_spots':16,"  \
    "'clip':3,'channels':'luma','valid':null,'mask':null,'filters':(),'regions':(),"                         \
    "'checks':(),'health':false,'stream':null,'replies':true,'max_pending':256,'when_busy':'wait'}"
#define FIRST_FILTERS                                                                                        \
    "{'name':'subsample','factor':64},{'name':'median3'},{'name':'subtract_row_mean','gain':-0.5},"          \
    "{'name':'correct','dark':'d','flat':'f'},"
#define EVERYTHING                                                                                           \
    "{'stats':('mean','motion'),'threshold':(1,2.5),'block':(3,4),'bins':65536,'range':(-1,0.5),"            \
    "'percentiles':(0,16.1,99.999),'motion_threshold':0,'border':7,'labels':'rings','min_area':4294967295,"  \
    "'max_spots':4096,'clip':false,'channels':'each','valid':(-0.5,null),'mask':'gaps',"                     \
    "'filters':(" FIRST_FILTERS "{'name':'correct','dark':-2,'gain':0}),"                                    \
    "'regions':({'name':'tür','x':1,'y':2,'width':3,'height':0},"                                           \
    "{'name':'o','x':-2147483647,'y':-2,'width':2147483647,'height':4,'shape':'ellipse','stats':()},"        \
    "{'name':'p','polygon':((0,0),(-1000000000,5),(9,1000000000)),'stats':('spots'),'threshold':(1)}),"      \
    "'checks':({'name':'a','figure':'regions.tür.mean','min':0.30000000000000004},"                         \
    "{'name':'b','figure':('block_sums',1,'2'),'min':-1,'max':2,'for':0.5}),"                                \
    "'health':{'for':0,'frozen':1.5,'offline':60,'ignore':('dark','offline')},"                              \
    "'stream':'door','replies':false,'max_pending':1,'when_busy':'drop'}"
#define IN_REGION(members) "{'regions':({'name':'a'," members "})}"
#define RECTANGLE "'x':0,'y':0,'width':1,'height':1"
#define TEXT_BYTES 16384

/* JSON is written here with ' and ( ), which need no escape in C or in a pattern. */
static char *translate(char *text, const char *from, const char *to)
{
    for (char *at = text; (at = strpbrk(at, from)); at++)
        *at = to[strchr(from, *at) - from];
    return text;
}

static bool apply(struct fs_settings *settings, const struct fs_settings *base, const char *json,
                  struct fs_error *error)
{
    char text[TEXT_BYTES];
    snprintf(text, sizeof text, "%s", json);
    cJSON *object = cJSON_Parse(translate(text, "'()", "\"[]"));
    assert_non_null(object);
    bool ok = fs_settings_apply(settings, base, object, error);
    cJSON_Delete(object);
    return ok;
}

/* The settings, or the refusal, when `json` follows `earlier` on a listener with `of_listener`. */
static const char *outcome_after(const char *of_listener, const char *earlier, const char *json)
{
    static char outcome[TEXT_BYTES];
    struct fs_settings base, settings;
    struct fs_error error;
    fs_settings_init(&base);
    assert_true(apply(&base, &base, of_listener, &error));
    settings = base;
    assert_true(apply(&settings, &base, earlier, &error));
    char *text = apply(&settings, &base, json, &error) ? fs_settings_print(&settings, FS_ALL_SETTINGS) : NULL;
    if (!text)
        assert_int_equal(error.code, FS_BAD_REQUEST);
    snprintf(outcome, sizeof outcome, "%s", text ? text : error.message);
    free(text);
    return translate(outcome, "\"[]", "'()");
}

static const char *outcome(const char *json)
{
    return outcome_after("{}", "{}", json);
}

static void settings_print_as_they_were_set(void **state)
{
    assert_string_equal(outcome("{'op':'set'}"), DEFAULTS);
    assert_string_equal(outcome(DEFAULTS), DEFAULTS);
    assert_string_equal(outcome(EVERYTHING), EVERYTHING);
    assert_string_equal(outcome_after("{}", EVERYTHING, "{}"), EVERYTHING);
    assert_like(outcome_after("{}", EVERYTHING, "{'threshold':7,'filters':()}"),
                "*'threshold':7,*'filters':(),*");
}

static void null_restores_the_listeners_value(void **state)
{
    const char *nulls =
        "{'stats':null,'threshold':null,'block':null,'bins':null,'range':null,'percentiles':null,"
        "'motion_threshold':null,'channels':null,'filters':null,'regions':null,'stream':null,'replies':null,"
        "'max_pending':null,'when_busy':null,'border':null,'labels':null,'min_area':null,'max_spots':null,"
        "'clip':null,'valid':null,'mask':null,'checks':null,'health':null}";
    assert_string_equal(outcome_after("{}", EVERYTHING, nulls), DEFAULTS);
    assert_string_equal(outcome_after(EVERYTHING, DEFAULTS, nulls), EVERYTHING);
    assert_like(outcome_after("{}", EVERYTHING, "{'block':null}"),
                "*'threshold':(1,2.5),'block':16,'bins':65536,*");
}

static void short_forms_are_accepted(void **state)
{
    assert_like(outcome("{'block':8.0,'percentiles':(50)}"), "*'block':8,*'percentiles':(50),*");
    assert_like(outcome("{'stats':('max','min','max')}"), "{'stats':('min','max'),*");
    assert_like(outcome("{'filters':('median3')}"), "*'filters':({'name':'median3'}),*");
    assert_like(outcome("{'filters':('subsample',{'name':'subtract_row_mean'})}"),
                "*'factor':2}*'gain':1})*");
    assert_like(outcome("{'threshold':(5)}"), "*'threshold':(5),*");
    assert_like(outcome("{'filters':('correct',{'name':'correct','dark':null,'flat':null,'gain':null})}"),
                "*({'name':'correct','dark':0},{'name':'correct','dark':0})*");
    assert_like(outcome(IN_REGION(RECTANGLE ",'shape':'rectangle','polygon':null,'stats':null")),
                "*({'name':'a'," RECTANGLE "})*");
    assert_like(outcome("{'valid':(null,null),'clip':0}"), "*'clip':0,*'valid':(null,null),*");
}

static void refusals_name_the_key(void **state)
{
    static const char *const cases[][2] = {
        {"{'Block':1}", "unknown key 'Block'*block*"},
        {"{'block':1,'block':1}", "*'block' is repeated*"},
        {"{'stats':('median')}", "unknown statistic: *percentiles*not 'median'"},
        {"{'stats':'count'}", "'stats' must be a list*"},
        {"{'threshold':'200'}", "'threshold' must be *, not '200'"},
        {"{'threshold':1e999}", "'threshold' must be a finite*"},
        {"{'threshold':()}", "'threshold' takes 1 to 8 *"},
        {"{'threshold':(1,2,3,4,5,6,7,8,9)}", "'threshold' takes 1 to 8 items, not 9"},
        {"{'block':0}", "'block' must be *1 to 65535, not 0"},
        {"{'block':(1,65536)}", "'block' must be *"},
        {"{'block':(1,2,3)}", "'block' must be *"},
        {"{'bins':2.5}", "'bins' must be *"},
        {"{'range':(1,1)}", "'range' must be *"},
        {"{'range':(-1e308,1e308)}", "'range' must be *"},
        {"{'range':{'a':0,'b':1}}", "'range' must be *"},
        {"{'percentiles':(100.001)}", "'percentiles' must be *"},
        {"{'percentiles':(0.0005)}", "'percentiles' must be *"},
        {"{'motion_threshold':-1}", "'motion_threshold' must be *"},
        {"{'channels':'rgb'}", "'channels' must be one of luma, each, not 'rgb'"},
        {"{'filters':('median3','blur')}", "filters(1): *median3*not 'blur'"},
        {"{'filters':({'name':'median3','factor':2})}", "filters(0): unknown key 'factor'*"},
        {"{'filters':({'name':'subsample','factor':1})}", "filters(0): 'factor' must be *2 to 64*"},
        {"{'filters':({'name':'correct','flat':2})}", "filters(0): 'flat' must be *"},
        {"{'filters':({'name':'correct','dark':1e999})}", "filters(0): 'dark' must be a finite*"},
        {"{'filters':({'name':'correct','dark':'../d'})}", "filters(0): 'dark' must be *"},
        {"{'valid':(2,1)}", "'valid' must be *"},
        {"{'valid':(0,1e999)}", "'valid' must be *"},
        {"{'valid':{'a':0,'b':1}}", "'valid' must be *"},
        {"{'mask':''}", "'mask' must be *"},
        {"{'labels':'-a'}", "'labels' must be *"},
        {"{'border':0}", "'border' must be *"},
        {"{'min_area':0}", "'min_area' must be *"},
        {"{'max_spots':4097}", "'max_spots' must be *0 to 4096*"},
        {"{'clip':true}", "'clip' must be *or false*"},
        {IN_REGION("'x':-2147483648,'y':0,'width':1,'height':1"), "regions(0): 'x' must be *"},
        {IN_REGION(RECTANGLE ",'shape':'circle'"), "regions(0): 'shape' must be *ellipse*"},
        {IN_REGION(RECTANGLE ",'stats':('image')"), "regions(0): *no 'image'*"},
        {IN_REGION(RECTANGLE ",'threshold':()"), "regions(0): 'threshold' takes 1 to 8 *"},
        {IN_REGION("'x':0,'polygon':((0,0),(1,0),(0,1))"), "regions(0): 'polygon' takes the place of 'x'*"},
        {IN_REGION("'polygon':((0,0),(1,0))"), "regions(0): 'polygon' takes 3 to 64 items, not 2"},
        {IN_REGION("'polygon':((0,0),(1,0),(0,1,2))"), "regions(0): 'polygon' must be *"},
        {IN_REGION("'polygon':((0,0),(1,0),(0,1000000001))"), "regions(0): 'polygon' must be *"},
        {"{'regions':({'name':'a','x':0,'y':0,'width':1})}", "regions(0): 'height' is missing*"},
        {"{'regions':({'name':'a','x':0,'y':0,'width':1,'height':1},{'name':'a','x':0,'y':0,'width':1,'"
         "height':1})}",
         "two of 'regions' have the name 'a'"},
        {"{'stream':3}", "'stream' must be a string of up to 256 bytes*"},
        {"{'replies':0}", "'replies' must be true or false*"},
        {"{'replies':false,'stats':('image')}", "'image' *'replies'*"},
        {"{'max_pending':1025}", "'max_pending' must be *"},
        {"(1)", "*must be a JSON object"},
    };
    for (size_t i = 0; i < FS_COUNT(cases); i++)
        assert_like(outcome(cases[i][0]), cases[i][1]);
}

static const char *outcome_of_regions(int count)
{
    char json[TEXT_BYTES], *at = stpcpy(json, "{'regions':(");
    for (int i = 0; i < count; i++)
        at += sprintf(at, "{'name':'%d','x':0,'y':0,'width':1,'height':1}%s", i, i + 1 < count ? "," : ")}");
    return outcome(json);
}

static void there_is_room_for_256_regions(void **state)
{
    assert_like(outcome_of_regions(256), "*{'name':'255',*");
    assert_like(outcome_of_regions(257), "'regions' takes 0 to 256 items, not 257");
}

static int allocations_left;

static void *scarce_malloc(size_t bytes)
{
    return allocations_left-- == 0 ? NULL : malloc(bytes);
}

static void printing_gives_all_or_nothing_when_memory_runs_out(void **state)
{
    struct fs_settings settings;
    struct fs_error error;
    fs_settings_init(&settings);
    assert_true(apply(&settings, &settings, EVERYTHING, &error));
    cJSON_InitHooks(&(cJSON_Hooks){scarce_malloc, free});
    char *text = NULL;
    for (int failing = 0; !text; failing++) {
        allocations_left = failing;
        text = fs_settings_print(&settings, FS_ALL_SETTINGS);
    }
    cJSON_InitHooks(NULL);
    assert_string_equal(translate(text, "\"[]", "'()"), EVERYTHING);
    free(text);
}

static bool comparable_after(const char *change)
{
    static struct fs_settings before, now;
    struct fs_error error;
    fs_settings_init(&before);
    assert_true(apply(&before, &before, EVERYTHING, &error));
    now = before;
    assert_true(apply(&now, &before, change, &error));
    return fs_settings_comparable(&now, &before);
}

static void only_some_changes_make_frames_incomparable(void **state)
{
    assert_true(comparable_after(EVERYTHING));
    assert_true(comparable_after(
        "{'stats':('motion'),'threshold':3,'bins':2,'range':(0,1),'percentiles':(5),"
        "'motion_threshold':9,'regions':(),'replies':true,'max_pending':2,'when_busy':'wait'}"));
    assert_true(comparable_after("{'border':1,'labels':'other','min_area':1,'max_spots':0,'clip':3}"));
    assert_false(comparable_after("{'block':(3,5)}"));
    assert_false(comparable_after("{'channels':'luma'}"));
    assert_false(comparable_after("{'filters':(" FIRST_FILTERS "'median3')}"));
    assert_false(comparable_after("{'filters':(" FIRST_FILTERS "{'name':'correct','dark':-2})}"));
    assert_false(comparable_after("{'filters':(" FIRST_FILTERS "{'name':'correct','dark':-3,'gain':0})}"));
    assert_false(comparable_after("{'valid':(-0.5,9)}"));
    assert_false(comparable_after("{'mask':'gap'}"));
    assert_false(comparable_after("{'stream':'doo'}"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(settings_print_as_they_were_set),
        cmocka_unit_test(null_restores_the_listeners_value),
        cmocka_unit_test(short_forms_are_accepted),
        cmocka_unit_test(refusals_name_the_key),
        cmocka_unit_test(there_is_room_for_256_regions),
        cmocka_unit_test(only_some_changes_make_frames_incomparable),
        cmocka_unit_test(printing_gives_all_or_nothing_when_memory_runs_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
