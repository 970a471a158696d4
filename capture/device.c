#include "capture/device.h"

#include <stdbool.h>

#define CONTROL_PORT 3956
#define ANSWER_SECONDS 1
#define LIST_LIFE (2 * G_TIME_SPAN_SECOND)

/* Aravis parses each camera's description with the same static state, so cameras open in turn. One that is
 * absent must not keep the others waiting. */
static GMutex opening;

/* Guards Aravis's list of cameras. A search takes a second, so all names share its result. */
static GMutex searching;

/* The address that this machine has on its way to the camera, if the camera answers. */
static GInetAddress *reach(GInetAddress *camera, GError **error)
{
    /* GigE Vision's command to read register 0. */
    static const char question[] = {0x42, 0x01, 0x00, (char)0x80, 0, 4, 0, 1, 0, 0, 0, 0};
    char answer[64];
    g_autoptr(GSocketAddress) remote = g_inet_socket_address_new(camera, CONTROL_PORT);
    g_autoptr(GSocket) socket = g_socket_new(G_SOCKET_FAMILY_IPV4, G_SOCKET_TYPE_DATAGRAM, 0, error);
    if (!socket)
        return NULL;
    g_socket_set_timeout(socket, ANSWER_SECONDS);
    if (!g_socket_connect(socket, remote, NULL, error) ||
        g_socket_send(socket, question, sizeof question, NULL, error) < 0 ||
        g_socket_receive(socket, answer, sizeof answer, NULL, error) < 0) {
        g_prefix_error(error, "no camera answers: ");
        return NULL;
    }
    g_autoptr(GSocketAddress) local = g_socket_get_local_address(socket, error);
    return local ? g_object_ref(g_inet_socket_address_get_address(G_INET_SOCKET_ADDRESS(local))) : NULL;
}

static ArvDevice *open_address(GInetAddress *address, GError **error)
{
    g_autoptr(GInetAddress) own = reach(address, error);
    if (!own)
        return NULL;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) turn = g_mutex_locker_new(&opening);
    return arv_gv_device_new(own, address, error);
}

static bool is_listed(const char *name)
{
    static gint64 stale_from;
    if (g_get_monotonic_time() >= stale_from) {
        arv_update_device_list();
        stale_from = g_get_monotonic_time() + LIST_LIFE;
    }
    for (unsigned i = 0; i < arv_get_n_devices(); i++)
        if (g_strcmp0(arv_get_device_id(i), name) == 0)
            return true;
    return false;
}

static ArvDevice *open_simulated(GError **error)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) turn = g_mutex_locker_new(&opening);
    return arv_fake_device_new("1", error);
}

static ArvDevice *open_name(const char *name, GError **error)
{
    if (g_str_equal(name, "Fake_1"))
        return open_simulated(error);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) search = g_mutex_locker_new(&searching);
    if (!is_listed(name)) {
        g_set_error_literal(error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                            "no camera of that name answers; arv-tool-0.8 lists those that do");
        return NULL;
    }
    G_GNUC_UNUSED g_autoptr(GMutexLocker) turn = g_mutex_locker_new(&opening);
    return arv_open_device(name, error);
}

ArvCamera *fs_device_open(const char *name, GError **error)
{
    g_autoptr(GInetAddress) address = g_inet_address_new_from_string(name);
    g_autoptr(ArvDevice) device = address ? open_address(address, error) : open_name(name, error);
    return device ? arv_camera_new_with_device(device, error) : NULL;
}
