#include "python/core/interrupt.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

#include "python/core/errors.h"

static unsigned long main_thread;
static struct sigaction usual_action;
static _Atomic(dwt_context *) watched;
static atomic_bool has_come;
static PyObject *kept_exception;

bool interrupt_start(void)
{
    PyObject *threading = PyImport_ImportModule("threading");
    PyObject *thread = threading ? PyObject_CallMethod(threading, "main_thread", NULL) : NULL;
    PyObject *identity = thread ? PyObject_GetAttrString(thread, "ident") : NULL;
    if (identity)
        main_thread = PyLong_AsUnsignedLong(identity);
    Py_XDECREF(identity);
    Py_XDECREF(thread);
    Py_XDECREF(threading);
    return !PyErr_Occurred();
}

void interrupt_adopt_thread(void)
{
    main_thread = PyThread_get_thread_ident();
    if (atomic_exchange(&watched, NULL))
        sigaction(SIGINT, &usual_action, NULL);
}

static void on_interrupt(int number, siginfo_t *info, void *state)
{
    /* First, so that Python knows of the signal by the time that the call ends. */
    if (usual_action.sa_flags & SA_SIGINFO)
        usual_action.sa_sigaction(number, info, state);
    else
        usual_action.sa_handler(number);
    has_come = true;
    dwt_context_cancel(watched);
}

bool interrupt_watch(dwt_context *context)
{
    if (PyThread_get_thread_ident() != main_thread || watched)
        return false;
    sigaction(SIGINT, NULL, &usual_action);
    if (usual_action.sa_handler == SIG_DFL || usual_action.sa_handler == SIG_IGN)
        return false;
    has_come = false;
    watched = context;
    struct sigaction action = usual_action;
    action.sa_sigaction = on_interrupt;
    action.sa_flags |= SA_SIGINFO;
    sigaction(SIGINT, &action, NULL);
    return true;
}

bool interrupt_has_come(const dwt_context *context)
{
    return has_come && context == watched;
}

bool interrupt_keep_exception(void)
{
    if (PyThread_get_thread_ident() != main_thread || !watched || !has_come || kept_exception)
        return false;
    kept_exception = errors_catch();
    return true;
}

bool interrupt_unwatch(void)
{
    struct sigaction latest;
    sigaction(SIGINT, &usual_action, &latest);
    if (latest.sa_sigaction != on_interrupt) /* the program changed it meanwhile */
        sigaction(SIGINT, &latest, NULL);
    watched = NULL;
    if (!has_come)
        return false;
    PyObject *exception = kept_exception;
    kept_exception = NULL;
    if (exception)
        errors_raise(exception);
    else if (!PyErr_Occurred())
        PyErr_CheckSignals();
    return true;
}
