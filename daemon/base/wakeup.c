#include "daemon/base/wakeup.h"

int fs_mailbox_init(struct fs_mailbox *mailbox, uv_loop_t *loop, uv_async_cb on_mail)
{
    pthread_mutex_init(&mailbox->lock, NULL);
    TAILQ_INIT(&mailbox->posted);
    mailbox->count = 0;
    return uv_async_init(loop, &mailbox->async, on_mail);
}

struct fs_mailbox *fs_mailbox_post_flag(struct fs_address *address, atomic_bool *flag)
{
    struct fs_mailbox *mailbox = address->mailbox;
    pthread_mutex_lock(&mailbox->lock);
    if (!address->posted) {
        address->posted = true;
        TAILQ_INSERT_TAIL(&mailbox->posted, address, link);
        mailbox->count++;
    }
    if (flag)
        atomic_store(flag, true);
    pthread_mutex_unlock(&mailbox->lock);
    return mailbox;
}

void fs_mailbox_ring(struct fs_mailbox *mailbox)
{
    uv_async_send(&mailbox->async);
}

void fs_mailbox_post(struct fs_address *address)
{
    fs_mailbox_ring(fs_mailbox_post_flag(address, NULL));
}

size_t fs_mailbox_count(struct fs_mailbox *mailbox)
{
    pthread_mutex_lock(&mailbox->lock);
    size_t count = mailbox->count;
    pthread_mutex_unlock(&mailbox->lock);
    return count;
}

static void unlink_address(struct fs_mailbox *mailbox, struct fs_address *address)
{
    address->posted = false;
    TAILQ_REMOVE(&mailbox->posted, address, link);
    mailbox->count--;
}

struct fs_address *fs_mailbox_take(struct fs_mailbox *mailbox)
{
    pthread_mutex_lock(&mailbox->lock);
    struct fs_address *address = TAILQ_FIRST(&mailbox->posted);
    if (address)
        unlink_address(mailbox, address);
    pthread_mutex_unlock(&mailbox->lock);
    return address;
}

void fs_mailbox_withdraw(struct fs_address *address)
{
    pthread_mutex_lock(&address->mailbox->lock);
    if (address->posted)
        unlink_address(address->mailbox, address);
    pthread_mutex_unlock(&address->mailbox->lock);
}
