// SPDX-License-Identifier: GPL-2.0
/* lazypmu doctor: finds what keeps lazypmu from loading or counting, and says how to cure it. */
#include <glob.h>
#include <linux/capability.h>
#include <sched.h>
#include <stdarg.h>
#include <sys/klog.h>
#include <sys/utsname.h>

#include "cli.h"
#include "lazypmu.h"
#include "machine.h"
#include "pmu.h"

#define OLDEST_MAJOR	6
#define OLDEST_MINOR	12
#define MAX_HOLDERS	8
#define SYSCTL		"/proc/sys/kernel/"
#define COUNTERS	"/sys/module/lazypmu/counters/"
#define SECURE_BOOT	"/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
#define FREE_THE_HOST	"on the host, end the pinned events, such as the NMI watchdog's"
#define KLOG_READ_ALL	3
#define KLOG_SIZE	10

enum level { OK, NOTE, PROBLEM };

/**
 * struct doctor - an examination
 * @findings: the array of findings in the JSON report
 * @healthy: no finding so far is a problem
 * @loaded: the module is loaded
 * @trial: how an attempt to count on it went: 0 or a negative errno
 * @value: what that attempt counted
 * @silent: how many counters stood still when all were in use
 * @explained: an earlier finding already says why @trial failed
 * @system: the running kernel
 */
struct doctor {
	json_object *findings;
	bool healthy, loaded;
	int trial;
	struct lazypmu_value value;
	int silent;
	bool explained;
	struct utsname system;
};

static __printf(5, 6) void find(struct doctor *doctor, enum level level, const char *check,
				const char *cure, const char *fmt, ...)
{
	static const char *const levels[] = { "ok", "note", "problem" };
	json_object *finding = put(doctor->findings, NULL, json_object_new_object());
	char text[BUFSIZ], *safe;
	va_list args;

	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);
	safe = printable(text);

	doctor->healthy &= level != PROBLEM;
	put_text(finding, "check", check);
	put_text(finding, "level", levels[level]);
	put_text(finding, "finding", safe);
	put_text(finding, "cure", cure);
	if (!want_json)
		printf("%-8s %-12s %s\n", levels[level], check, safe);
	if (!want_json && cure)
		printf("%-8s %12s %s\n", "", "cure:", cure);
	free(safe);
}

static void check_kernel(struct doctor *doctor)
{
	const char *release = doctor->system.release;
	char *rest;
	long major = strtol(release, &rest, 10), minor = *rest ? strtol(rest + 1, NULL, 10) : 0;

	if (major < OLDEST_MAJOR || (major == OLDEST_MAJOR && minor < OLDEST_MINOR))
		find(doctor, PROBLEM, "kernel", "boot a newer kernel",
		     "Linux %s is too old: lazypmu needs %d.%d", release, OLDEST_MAJOR, OLDEST_MINOR);
	else if (!exists(SYSCTL "perf_event_paranoid"))
		find(doctor, PROBLEM, "kernel", "boot a kernel built with CONFIG_PERF_EVENTS",
		     "Linux %s has no perf_event", release);
	else
		find(doctor, OK, "kernel", NULL, "Linux %s", release);
}

static void check_usable(struct doctor *doctor, const struct core *core, bool virtual)
{
	u32 missing = core->desc.pmd_mask & ~core->allowed;
	char names[PMD_NAMES_SIZE];

	if (!missing)
		return;
	pmd_names(&core->desc, missing, names);
	if (missing == core->desc.guarded_pmds &&
	    setting_is(LAZYPMU_SYSFS "/allow_tsx_force_abort", "0"))
		find(doctor, NOTE, "counters", "echo 1 >" LAZYPMU_SYSFS "/allow_tsx_force_abort",
		     "%s is unused, as using it aborts TSX transactions", names);
	else if (virtual)
		find(doctor, NOTE, "counters", "see 'dmesg | grep lazypmu'; " FREE_THE_HOST,
		     "cannot use %s: withheld by the host, or broken", names);
	else
		find(doctor, NOTE, "counters",
		     "see 'dmesg | grep lazypmu'; switch off the firmware's power monitoring",
		     "cannot use %s: held by firmware, or broken", names);
}

static void check_quirks(struct doctor *doctor, const struct machine *machine)
{
	const struct lpmu_desc *desc = &machine->core[0].desc;

	if (desc->flags & LPMU_DESC_NO_SMT && machine->smt) {
		find(doctor, PROBLEM, "smt", "echo off >/sys/devices/system/cpu/smt/control",
		     "SMT is on, and this CPU's threads share every counter");
		doctor->explained = true;
	}
	if (desc->flags & LPMU_DESC_NO_RESERVE && builtin_pmu() &&
	    !setting_is("/sys/module/lazypmu/parameters/assume_idle", "Y")) {
		find(doctor, PROBLEM, "sharing",
		     "boot with " SOLE_MODE ", or keep that driver idle and load with assume_idle=1",
		     "on this CPU, nothing keeps the built-in driver off lazypmu's counters");
		doctor->explained = true;
	}
}

static void check_pmu(struct doctor *doctor)
{
	struct machine machine;
	const char *why = machine_here(&machine, ANY_CPU);

	if (why && machine.virtual)
		find(doctor, PROBLEM, "pmu",
		     "enable the virtual PMU (QEMU: -cpu host,pmu=on), or use a bare-metal machine",
		     "this virtual machine has no usable PMU: %s", why);
	else if (why)
		find(doctor, PROBLEM, "pmu", "use a CPU that the manual lists as supported",
		     "no usable PMU: %s", why);
	if (why)
		return;

	for (int i = 0; i < machine.nr_cores; i++) {
		find(doctor, OK, "pmu", NULL, "%s", core_summary(&machine.core[i]));
		check_usable(doctor, &machine.core[i], machine.virtual);
	}
	check_quirks(doctor, &machine);
}

static bool secure_boot(void)
{
	FILE *file = fopen(SECURE_BOOT, "re");
	/* The file holds four bytes of attributes, and then the variable's value. */
	u8 bytes[sizeof(u32) + 1];
	bool on = file && fread(bytes, sizeof(bytes), 1, file) && bytes[sizeof(u32)];

	if (file)
		fclose(file);
	return on;
}

static void check_signing(struct doctor *doctor)
{
	const char *lockdown = setting("/sys/kernel/security/lockdown"), *cause = NULL;

	if (lockdown && !strstr(lockdown, "[none]"))
		cause = "the kernel is locked down";
	if (setting_is("/sys/module/module/parameters/sig_enforce", "Y"))
		cause = cause ?: "module.sig_enforce is set";
	if (secure_boot())
		cause = "Secure Boot is on";

	if (cause && !doctor->loaded)
		find(doctor, PROBLEM, "secure-boot",
		     "enrol the key that DKMS signs with: mokutil --import /var/lib/dkms/mok.pub",
		     "%s: the module must be signed with an enrolled key", cause);
	else
		find(doctor, OK, "secure-boot", NULL, "%s",
		     cause ? "the module's signature was accepted" : "modules need no signature");
}

/* The module says in the log why it refused to load. */
static void check_log(struct doctor *doctor)
{
	int size = klogctl(KLOG_SIZE, NULL, 0);
	char *log, *last = NULL;

	if (size <= 0)
		return;
	log = allocated(calloc(size + 1, 1));
	klogctl(KLOG_READ_ALL, log, size);
	for (char *at = log; (at = strstr(at, "lazypmu: ")); at++)
		last = at;
	if (last)
		find(doctor, NOTE, "log", NULL, "the last message was \"%s\"", strtok(last, "\n"));
	free(log);
}

static void check_module(struct doctor *doctor)
{
	const char *release = doctor->system.release;
	char *index = format("/lib/modules/%s/modules.dep", release);
	char *headers = format("/lib/modules/%s/build/Makefile", release);

	if (doctor->loaded)
		find(doctor, OK, "module", NULL, "loaded, in %s mode",
		     setting(LAZYPMU_SYSFS "/caps/mode"));
	else if (setting_is(SYSCTL "modules_disabled", "1"))
		find(doctor, PROBLEM, "module", "list lazypmu in /etc/modules, and reboot",
		     "not loaded, and kernel.modules_disabled forbids loading it");
	else if (file_has(index, "/lazypmu.ko"))
		find(doctor, PROBLEM, "module", "modprobe lazypmu", "installed, but not loaded");
	else
		find(doctor, PROBLEM, "module", exists(headers) ?
		     "install lazypmu-dkms, or run 'make install'; then: modprobe lazypmu" :
		     "install this kernel's headers, then lazypmu-dkms; then: modprobe lazypmu",
		     "not loaded, and not installed for Linux %s", release);
	if (!doctor->loaded)
		check_log(doctor);
	free(index);
	free(headers);
}

static bool privileged(void)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct caps[_LINUX_CAPABILITY_U32S_3] = {};

	syscall(SYS_capget, &header, caps);
	return caps[CAP_TO_INDEX(CAP_PERFMON)].effective & CAP_TO_MASK(CAP_PERFMON) ||
	       caps[CAP_TO_INDEX(CAP_SYS_ADMIN)].effective & CAP_TO_MASK(CAP_SYS_ADMIN);
}

static void check_paranoid(struct doctor *doctor)
{
	long level = strtol(setting(SYSCTL "perf_event_paranoid") ?: "0", NULL, 10);
	/* Levels above 2 are an addition of some distributions; elsewhere they act as 2. */
	bool shut = level > 2 && (!doctor->loaded || doctor->trial == -EACCES);

	if (privileged() || level <= 0) {
		find(doctor, OK, "paranoid", NULL,
		     "perf_event_paranoid is %ld: you may count everything", level);
	} else if (shut) {
		find(doctor, PROBLEM, "paranoid", "sysctl kernel.perf_event_paranoid=2",
		     "perf_event_paranoid is %ld: only root may count", level);
		doctor->explained = true;
	} else {
		find(doctor, NOTE, "paranoid", "to count more: sysctl kernel.perf_event_paranoid=0",
		     "perf_event_paranoid is %ld: you may count only your own tasks%s", level,
		     level > 1 ? ", in user mode" : "");
	}
}

static bool watchdog_holds_counters(const struct doctor *doctor)
{
	const char *state = setting(COUNTERS "watchdog");

	if (state && strcmp(state, "unknown"))
		return !strcmp(state, "running");
	/* Without the module's word, believe the setting unless the counters proved to be free. */
	return setting_is(SYSCTL "nmi_watchdog", "1") && builtin_pmu() &&
	       (!doctor->loaded || doctor->trial);
}

static void check_watchdog(struct doctor *doctor)
{
	if (dropin_loaded()) {
		find(doctor, OK, "watchdog", NULL, "in drop-in mode, the NMI watchdog may be on");
	} else if (watchdog_holds_counters(doctor)) {
		find(doctor, PROBLEM, "watchdog", "sysctl kernel.nmi_watchdog=0",
		     "the NMI watchdog holds the counters, through the built-in driver");
		doctor->explained |= doctor->trial == -EBUSY;
	} else if (setting_is(COUNTERS "watchdog", "failed")) {
		find(doctor, NOTE, "watchdog", "sysctl kernel.nmi_watchdog=0 kernel.nmi_watchdog=1",
		     "the NMI watchdog is switched on, but did not start; %s",
		     "it can start only while no lazypmu event is open");
	} else {
		find(doctor, OK, "watchdog", NULL, "the NMI watchdog holds no counter");
	}
}

/* Adds process @pid to @list as its @nth entry, counting from 1. */
static void list_process(FILE *list, const char *heading, int nth, int pid)
{
	char *comm = format("/proc/%d/comm", pid);

	if (nth <= MAX_HOLDERS)
		fprintf(list, "%s %d (%s)", nth > 1 ? "," : heading, pid, setting(comm) ?: "gone");
	free(comm);
}

static int end_list(FILE *list, int count)
{
	if (count > MAX_HOLDERS)
		fprintf(list, " and %d more", count - MAX_HOLDERS);
	return count;
}

/* Lists the processes that the module knows to have core events. Returns how many, or -1. */
static int list_users(FILE *list)
{
	FILE *users = fopen(COUNTERS "users", "re");
	char line[LAZYPMU_NAME_MAX];
	int count = 0;

	if (!users)
		return -1;
	while (fgets(line, sizeof(line), users))
		list_process(list, "; users:", ++count, strtol(line, NULL, 10));
	fclose(users);
	return end_list(list, count);
}

/* Lists the processes that run a virtual machine or, if @any_event, have any event open. */
static int list_suspects(FILE *list, bool any_event)
{
	int count = 0, last = 0;
	glob_t fds = {};

	glob("/proc/[0-9]*/fd/*", 0, NULL, &fds);
	for (size_t i = 0; i < fds.gl_pathc; i++) {
		int pid = strtol(fds.gl_pathv[i] + strlen("/proc/"), NULL, 10);
		char target[LAZYPMU_NAME_MAX] = {};

		if (pid == last || readlink(fds.gl_pathv[i], target, sizeof(target) - 1) < 0)
			continue;
		if (!strcmp(target, "anon_inode:kvm-vm") ||
		    (any_event && !strcmp(target, "anon_inode:[perf_event]"))) {
			list_process(list, "; possible users:", ++count, pid);
			last = pid;
		}
	}
	globfree(&fds);
	return end_list(list, count);
}

static int list_holders(FILE *list, bool owned)
{
	int users = list_users(list), count = users < 0 ? 0 : users;

	/* A virtual machine's counters are the built-in driver's, and have no file to show it. */
	if (users < 0 || !owned)
		count += list_suspects(list, users < 0);
	if (!count && geteuid())
		fprintf(list, "; root can see who uses them");
	return count;
}

static void check_owner(struct doctor *doctor, bool owned)
{
	char *holders;
	size_t size;
	FILE *list = allocated(open_memstream(&holders, &size));
	int count = list_holders(list, owned);

	fclose(list);
	if (doctor->trial == -EBUSY && (count || !doctor->explained)) {
		find(doctor, PROBLEM, "owner",
		     "end the programs that count, and virtual machines with a virtual PMU",
		     "the built-in driver holds the counters%s", holders);
		doctor->explained = true;
	} else if (owned) {
		find(doctor, NOTE, "owner", NULL, "lazypmu holds the counters%s%s",
		     builtin_pmu() ? ", so the built-in driver gets EBUSY" : "", holders);
	} else if (!doctor->trial) {
		find(doctor, OK, "owner", NULL, "the counters are free");
	}
	free(holders);
}

/* The status is for root, so others learn only that nobody is locked out. */
static void check_hands(struct doctor *doctor)
{
	if (file_has("/sys/kernel/debug/lazypmu/status", "driver=builtin"))
		find(doctor, NOTE, "owner", "'lazypmu status' names the event that needs it",
		     "the built-in driver has some CPU, where switches cost what they do without lazypmu");
	else
		find(doctor, OK, "owner", NULL, "lazypmu serves the events of %s", builtin_pmu());
}

/* Reads by system call, so that the result does not depend on RDPMC. */
static int start_trial(struct lazypmu_counter *counter, struct lazypmu_value *value)
{
	int err = lazypmu_open(counter, "lazypmu/branches/u");

	if (!err && read(counter->fd, value, sizeof(*value)) < 0) {
		err = -errno;
		lazypmu_close(counter, 1);
	}
	return err;
}

/* A host may have fewer counters left than it offers, which shows only when all are in use. */
static int count_silent(void)
{
	struct lazypmu_counter counters[MAX_COUNTERS];
	struct lazypmu_value value;
	int n = 0, silent = 0;

	while (n < MAX_COUNTERS && !start_trial(&counters[n], &value)) {
		n++;
		if (!value.running || value.running != value.enabled)
			break;
		silent += !value.count;
	}
	lazypmu_close(counters, n);
	return silent;
}

static void try_counting(struct doctor *doctor)
{
	const char *big_cores = setting(PMU_DEVICES "/cpu_core/cpus");
	struct lazypmu_counter counter;
	cpu_set_t first = {};

	/* On a hybrid CPU in drop-in mode, the trial event counts only on a performance core. */
	if (big_cores) {
		CPU_SET(atoi(big_cores), &first);
		sched_setaffinity(0, sizeof(first), &first);
	}
	doctor->trial = start_trial(&counter, &doctor->value);
	if (doctor->trial)
		return;
	doctor->silent = count_silent();
	lazypmu_close(&counter, 1);
}

static void check_counting(struct doctor *doctor)
{
	int err = -doctor->trial;

	if (err && doctor->explained)
		return;
	if (err == EPERM || err == EACCES)
		find(doctor, PROBLEM, "counting",
		     "allow perf_event_open in the sandbox (Docker: --cap-add PERFMON)",
		     "a container or security policy forbids counting: %s", strerror(err));
	else if (err)
		find(doctor, PROBLEM, "counting", "see 'dmesg | grep lazypmu'",
		     "cannot open an event: %s", strerror(err));
	else if (!doctor->value.running)
		find(doctor, PROBLEM, "counting", "close some of those that 'lazypmu status' shows",
		     "an event got no counter: CPU-wide events hold them all");
	else if (!doctor->value.count)
		find(doctor, PROBLEM, "counting",
		     "in a virtual machine, ask the host to allow this event (KVM's event filter)",
		     "a branch counter ran, but counted nothing");
	else if (doctor->silent)
		find(doctor, PROBLEM, "counting", FREE_THE_HOST,
		     "the host withholds counters: with all in use, %d counted nothing",
		     doctor->silent);
	else
		find(doctor, OK, "counting", NULL, "a trial event counted");
	if (setting_is(LAZYPMU_SYSFS "/rdpmc", "0"))
		find(doctor, NOTE, "rdpmc", "echo 1 >" LAZYPMU_SYSFS "/rdpmc",
		     "RDPMC is off, so programs read their counters by system call");
}

static int doctor_main(int argc, char **argv)
{
	static const struct option options[] = { {} };
	struct doctor doctor = { .healthy = true, .loaded = exists(LAZYPMU_SYSFS) };
	bool owned = setting_is(LAZYPMU_SYSFS "/owned", "1");
	json_object *report;

	next_option(argc, argv, "", options);
	no_more_arguments(argc, argv);
	report = json_object_new_object();
	doctor.findings = put(report, "findings", json_object_new_array());
	uname(&doctor.system);
	if (doctor.loaded)
		try_counting(&doctor);

	check_kernel(&doctor);
	check_pmu(&doctor);
	check_signing(&doctor);
	check_module(&doctor);
	check_paranoid(&doctor);
	check_watchdog(&doctor);
	if (dropin_loaded())
		check_hands(&doctor);
	else if (doctor.loaded)
		check_owner(&doctor, owned);
	if (doctor.loaded)
		check_counting(&doctor);

	put_bool(report, "healthy", doctor.healthy);
	if (want_json) {
		print_json(report);
	} else {
		printf("\nlazypmu %s count here.\n", doctor.healthy ? "can" : "cannot");
		json_object_put(report);
	}
	return doctor.healthy ? EXIT_YES : EXIT_NO;
}

const struct command doctor_command = {
	.name = "doctor",
	.summary = "say why lazypmu cannot load or count here, and the cure",
	.help = "Usage: lazypmu doctor [OPTION...]\n\n"
		"Check the kernel, the PMU, the module and who holds the counters. It needs neither\n"
		"the module nor root, and changes no setting. Exit status 1 means a problem.\n\n",
	.run = doctor_main,
};
