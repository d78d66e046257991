#include "cli/io/rights.h"

#include <linux/limits.h>
#include <stdlib.h>
#include <sys/xattr.h>
#include <unistd.h>

static const char acl_name[] = "system.posix_acl_access";

static mode_t creation_mask = 077;

void rights_start(void)
{
    creation_mask = umask(077);
    umask(creation_mask);
}

/* The bits for group and others that are safe whichever group the new file gets, and all the owner's. */
static mode_t rights_of_anyone(const struct stat *model)
{
    const mode_t common = model->st_mode >> 3 & model->st_mode & S_IRWXO;
    return S_IRWXU | common << 3 | common;
}

static mode_t rights_of(const struct stat *model, bool same_group)
{
    return same_group ? S_IRWXU | model->st_mode : rights_of_anyone(model);
}

/* A folder guards its files by who may enter it. Who may write in the new one is for the umask to say. */
mode_t rights_of_folder(const struct stat *model)
{
    const mode_t rights = rights_of(model, model->st_gid == getegid());
    return S_IRWXU | (rights & S_IXGRP ? S_IRWXG : 0) | (rights & S_IXOTH ? S_IRWXO : 0);
}

mode_t rights_at_first(const io_source *input, const struct stat *replaced)
{
    const struct stat *model = &input->identity;
    return DEFFILEMODE & (S_ISREG(model->st_mode) ? rights_of_anyone(model) : ACCESSPERMS) &
           (replaced ? rights_of_anyone(replaced) : ACCESSPERMS);
}

static bool has_acl(int descriptor)
{
    return fgetxattr(descriptor, acl_name, NULL, 0) > 0;
}

/* Returns whether the new file's ACL, or lack of one, is now that of the old. */
static bool copy_acl(int descriptor, const char *target)
{
    void *acl = malloc(XATTR_SIZE_MAX);
    const ssize_t size = acl ? getxattr(target, acl_name, acl, XATTR_SIZE_MAX) : 0;
    if (size <= 0)
        fremovexattr(descriptor, acl_name); /* inherited from the folder */
    const bool copied =
        acl && (size > 0 ? fsetxattr(descriptor, acl_name, acl, (size_t)size, 0) == 0 : !has_acl(descriptor));
    free(acl);
    return copied;
}

/* Under an ACL the group's bits are only a mask over the named users and groups, so they say nothing of any one. */
void rights_settle(int descriptor, const io_source *input, const char *target, const struct stat *replaced)
{
    const struct stat *model = &input->identity;
    const bool is_limited = S_ISREG(model->st_mode);
    if (!replaced &&
        (!is_limited || (model->st_mode & (S_IRWXG | S_IRWXO) & ~rights_of_anyone(model) & ~creation_mask) == 0))
        return;
    const bool has_old_group = replaced && (fchown(descriptor, replaced->st_uid, replaced->st_gid) == 0 ||
                                            fchown(descriptor, (uid_t)-1, replaced->st_gid) == 0);
    mode_t mode = DEFFILEMODE & ~creation_mask;
    if (replaced)
        mode = (replaced->st_mode | S_IRUSR) & rights_of(replaced, has_old_group && copy_acl(descriptor, target));
    struct stat own;
    if (fstat(descriptor, &own) != 0)
        return;
    if (is_limited)
        mode &= rights_of(model, own.st_gid == model->st_gid && !has_acl(input->descriptor) && !has_acl(descriptor));
    fchmod(descriptor, mode & ACCESSPERMS);
}
