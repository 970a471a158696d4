#include "capture/features.h"

#include <math.h>

static void refuse(GError **error, const char *why)
{
    g_set_error_literal(error, ARV_DEVICE_ERROR, ARV_DEVICE_ERROR_INVALID_PARAMETER, why);
}

/* By the feature's own type: Aravis's conversion from text would take "fast" or 0.5 for 0. */
static void set_feature(ArvCamera *camera, const cJSON *value, GError **error)
{
    const char *name = value->string;
    ArvGcNode *node = arv_device_get_feature(arv_camera_get_device(camera), name);
    double number = cJSON_GetNumberValue(value);
    if (!node) {
        refuse(error, "the camera has no such feature");
    } else if (ARV_IS_GC_COMMAND(node)) {
        if (cJSON_IsTrue(value))
            arv_camera_execute_command(camera, name, error);
        else
            refuse(error, "it is a command, which true runs");
    } else if (ARV_IS_GC_BOOLEAN(node)) {
        if (cJSON_IsBool(value))
            arv_camera_set_boolean(camera, name, cJSON_IsTrue(value), error);
        else
            refuse(error, "it takes true or false");
    } else if (ARV_IS_GC_STRING(node)) {
        if (cJSON_IsString(value))
            arv_camera_set_string(camera, name, value->valuestring, error);
        else
            refuse(error, "it takes a string");
    } else if (ARV_IS_GC_FLOAT(node)) {
        if (isfinite(number))
            arv_camera_set_float(camera, name, number, error);
        else
            refuse(error, "it takes a number");
    } else if (fabs(number) <= 0x1p53 && number == floor(number)) {
        arv_camera_set_integer(camera, name, (gint64)number, error);
    } else {
        refuse(error, "it takes a whole number");
    }
}

bool fs_features_set(ArvCamera *camera, const cJSON *features, GError **error)
{
    arv_camera_set_range_check_policy(camera, ARV_RANGE_CHECK_POLICY_ENABLE);
    const cJSON *feature;
    cJSON_ArrayForEach (feature, features) {
        set_feature(camera, feature, error);
        if (*error) {
            g_prefix_error(error, "cannot set \"%s\": ", feature->string);
            return false;
        }
    }
    return true;
}

static bool selected_trigger_is_on(ArvCamera *camera)
{
    return g_strcmp0(arv_camera_get_string(camera, "TriggerMode", NULL), "On") == 0;
}

bool fs_features_triggered(ArvCamera *camera)
{
    bool on = selected_trigger_is_on(camera);
    unsigned count = 0;
    g_autofree const char **triggers =
        arv_camera_dup_available_enumerations_as_strings(camera, "TriggerSelector", &count, NULL);
    g_autofree char *selected = g_strdup(arv_camera_get_string(camera, "TriggerSelector", NULL));
    for (unsigned i = 0; i < count && !on; i++) {
        arv_camera_set_string(camera, "TriggerSelector", triggers[i], NULL);
        on = selected_trigger_is_on(camera);
    }
    if (selected)
        arv_camera_set_string(camera, "TriggerSelector", selected, NULL);
    return on;
}
