// Every program that the gate knows. One that is not here may do anything.
#include <array>
#include <unordered_map>

#include "approval/src/gate/programs/judges.h"
#include "approval/src/gate/programs/program.h"
#include "events/src/base/strings.h"

namespace paddock::gate {
namespace {

using enum Habit;

// clang-format off
constexpr auto kPrograms = std::to_array<Program>({
    // Readers, whatever their arguments.
    {.names = "cat tac nl head tail wc cut paste join comm tr rev fold fmt pr column colrm expand "
              "unexpand tsort look od hexdump hd strings base32 base64 basenc grep egrep fgrep "
              "zgrep zcat bzcat xzcat zstdcat zipinfo diff diff3 cmp jq more numfmt", .effect = kReads},
    {.names = "cksum sum md5sum sha1sum sha224sum sha256sum sha384sum sha512sum shasum b2sum",
     .effect = kReads},
    {.names = "ls dir vdir stat du df pwd realpath readlink basename dirname pathchk namei lsattr "
              "getfacl getfattr which whereis whatis apropos locate findmnt mountpoint",
     .effect = kReads},
    {.names = "id whoami groups users who w logname uname arch nproc uptime free vmstat ps pgrep "
              "pidof pstree top lsof lscpu lsblk lsmod lspci lsusb netstat getconf getent locale "
              "printenv tty cal lsb_release dpkg-query", .effect = kReads},
    {.names = "nm objdump readelf size addr2line c++filt ldd shellcheck tokei javap jps pkg-config",
     .effect = kReads},
    {.names = "echo true false : yes seq expr bc factor sleep clear tput", .effect = kReads},
    {.names = "set shopt shift exit return break continue wait type help jobs dirs times umask "
              "ulimit getopts unalias", .effect = kReads},

    // Readers that an option or an operand turns into something else.
    {.names = "sort", .effect = kReads,
     .valued = "-k -t -S -T --key --field-separator --buffer-size --temporary-directory",
     .outputs = "-o --output", .runs_with = "--compress-program"},
    {.names = "uniq", .effect = kReads, .judge = ChangesSecondOperand,
     .valued = "-f -s -w --skip-fields --skip-chars --check-chars"},
    {.names = "xxd", .effect = kReads, .judge = ChangesSecondOperand, .valued = "-c -g -l -n -o -s"},
    {.names = "shuf", .effect = kReads, .valued = "-i -n", .outputs = "-o --output"},
    {.names = "iconv", .effect = kReads, .valued = "-f -t", .outputs = "-o --output"},
    {.names = "tree", .effect = kReads, .valued = "-I -L -P", .outputs = "-o", .writes_with = "-R"},
    {.names = "less", .effect = kReads, .valued = "-p", .outputs = "-o -O --log-file --LOG-FILE"},
    {.names = "file", .effect = kReads, .valued = "-f -m -F", .writes_with = "-C --compile"},
    {.names = "yq", .effect = kReads, .valued = "-o -p",
     .writes_with = "-i -s --inplace --in-place --split-exp"},
    {.names = "rg", .effect = kReads, .valued = "-e -f -g -r -t -T --regexp --glob",
     .runs_with = "--pre --hostname-bin"},
    {.names = "ag bat batcat", .effect = kReads, .runs_with = "--pager"},
    {.names = "fd fdfind", .effect = kReads, .valued = "-d -e -E -t",
     .runs_with = "-x -X --exec --exec-batch"},
    {.names = "man", .effect = kReads, .runs_with = "-C -H -P --config-file --html --pager"},
    {.names = "ss", .effect = kReads, .writes_with = "-D -K --diag --kill"},
    {.names = "dmesg", .effect = kReads, .writes_with = "-c -C -D -E -n --clear --read-clear"},
    {.names = "sed gsed", .effect = kReads, .judge = JudgeSed,
     .valued = "-f -l -i? --file --line-length", .code = "-e --expression"},
    {.names = "awk gawk mawk nawk", .effect = kReads, .judge = JudgeAwk,
     .valued = "-F -v -f -E -i -l -W --field-separator --assign --file --exec --include --load",
     .code = "-e --source", .writes_with = "-d -o -p --dump-variables --pretty-print --profile",
     .runs_with = "-f -E -i -l -W --file --exec --include --load"},
    {.names = "find", .effect = kReads, .judge = JudgeFind, .options_first = true},
    {.names = "git", .effect = kReads, .judge = JudgeGit,
     .valued = "-C -c --git-dir --work-tree --namespace --config-env",
     .runs_with = "--exec-path --config-env", .options_first = true},
    {.names = "tee", .effect = kReads, .judge = ChangesEachOperand},
    {.names = "mktemp", .effect = kReads, .judge = JudgeMktemp, .valued = "-p --suffix"},
    {.names = "dd", .effect = kReads, .judge = JudgeDd},
    {.names = "tar gtar bsdtar", .effect = kReads, .judge = JudgeTar,
     .valued = "-f -C -I -F -T -X --file --directory --exclude",
     .runs_with = "-I -F --use-compress-program --to-command --checkpoint-action --info-script "
                  "--new-volume-script --rsh-command"},
    {.names = "gzip gunzip bzip2 bunzip2 xz unxz zstd unzstd", .effect = kReads,
     .judge = JudgeCompressor, .valued = "-S -T", .outputs = "-o",
     .reads_with = "-c -l -t --stdout --to-stdout --list --test"},
    {.names = "date", .effect = kReads, .judge = JudgeDate,
     .valued = "-d -f -r -s -I? --date --file --reference --set --rfc-3339"},
    {.names = "hostname", .effect = kReads, .judge = JudgeHostname},
    {.names = "ip", .effect = kReads, .judge = JudgeIp},
    {.names = "mount", .effect = kReads, .judge = JudgeMount, .valued = "-t --types"},
    {.names = "systemctl loginctl", .effect = kReads, .judge = JudgeSystemctl,
     .valued = "-p -t --property --type --state"},

    // Builtins that change what later words mean.
    {.names = "cd pushd popd", .effect = kReads, .judge = JudgeCd},
    {.names = "export declare typeset local readonly", .effect = kReads, .judge = JudgeDeclare},
    {.names = "read", .effect = kReads, .judge = JudgeRead, .valued = "-a -d -i -n -N -p -t -u"},
    {.names = "mapfile readarray", .effect = kReads, .judge = JudgeRead,
     .valued = "-c -C -d -n -O -s -u", .runs_with = "-C"},
    {.names = "unset", .effect = kReads, .judge = JudgeUnset},
    {.names = "test [ let", .effect = kReads, .judge = JudgeExpression},
    {.names = "printf", .effect = kReads, .judge = JudgePrintf, .valued = "-v", .options_first = true},
    {.names = "alias", .effect = kReads, .judge = JudgeAlias},
    {.names = "hash", .effect = kReads, .runs_with = "-p"},
    {.names = "enable fc parallel", .effect = kObscures},

    // Programs that run a command or a script given to them.
    {.names = "nohup setsid builtin busybox fakeroot", .effect = kWraps},
    {.names = "command", .effect = kWraps, .reads_with = "-v -V"},
    {.names = "exec", .effect = kWraps, .valued = "-a"},
    {.names = "nice", .effect = kWraps, .valued = "-n --adjustment"},
    {.names = "ionice", .effect = kWraps, .valued = "-c -n --class --classdata",
     .writes_with = "-p -P -u"},
    {.names = "stdbuf", .effect = kWraps, .valued = "-i -o -e --input --output --error"},
    {.names = "time", .effect = kWraps, .valued = "-f --format", .outputs = "-o --output"},
    {.names = "strace ltrace", .effect = kWraps, .valued = "-e -s -P", .outputs = "-o --output",
     .runs_with = "-E -p -u"},
    {.names = "timeout", .effect = kWraps, .valued = "-k -s --kill-after --signal", .own_operands = 1},
    {.names = "taskset chrt", .effect = kWraps, .writes_with = "-p --pid", .own_operands = 1},
    {.names = "env", .effect = kReads, .judge = JudgeEnv,
     .valued = "-a -u -C -S --argv0 --unset --chdir --split-string", .options_first = true},
    {.names = "xargs", .effect = kReads, .judge = JudgeXargs,
     .valued = "-a -d -E -I -L -n -P -s -e? -i? -l? --arg-file --delimiter --max-args --max-procs "
               "--max-chars --process-slot-var", .options_first = true},
    {.names = "watch", .effect = kReads, .judge = JudgeWatch, .valued = "-n --interval",
     .options_first = true},
    {.names = "flock", .effect = kWrites, .judge = JudgeFlock,
     .valued = "-E -w --conflict-exit-code --timeout --wait", .options_first = true},
    {.names = "eval", .effect = kReads, .judge = JudgeEval},
    {.names = "trap", .effect = kReads, .judge = JudgeTrap},
    {.names = "source .", .effect = kReads, .judge = JudgeSource, .options_first = true},
    {.names = "sh bash dash ash ksh mksh zsh fish csh tcsh", .effect = kReads, .judge = JudgeShell,
     .valued = "-o -O --rcfile --init-file", .runs_with = "--rcfile --init-file",
     .options_first = true},
    {.names = "python pypy", .judge = JudgeInterpreter, .valued = "-m -W -X", .code = "-c",
     .options_first = true},
    {.names = "node nodejs bun", .judge = JudgeInterpreter, .valued = "-r --require --input-type",
     .code = "-e -p --eval --print", .options_first = true},
    {.names = "perl", .judge = JudgeInterpreter, .valued = "-I -i? -F? -M? -m?", .code = "-e -E",
     .options_first = true},
    {.names = "ruby", .judge = JudgeInterpreter, .valued = "-I -r -i? -F?", .code = "-e",
     .options_first = true},
    {.names = "php", .judge = JudgeInterpreter, .valued = "-d", .code = "-r", .options_first = true},
    {.names = "lua luajit Rscript", .judge = JudgeInterpreter, .code = "-e", .options_first = true},

    // Local writers.
    {.names = "rm", .effect = kWrites, .judge = JudgeRm, .names_changes = true},
    {.names = "cp mv", .effect = kWrites, .judge = JudgeCopy,
     .valued = "-S -t --suffix --target-directory", .writes_with = "-l -s --link --symbolic-link",
     .names_changes = true},
    {.names = "ln", .effect = kWrites, .judge = JudgeCopy,
     .valued = "-S -t --suffix --target-directory"},
    {.names = "mkdir", .effect = kWrites, .judge = JudgeMkdir, .valued = "-m --mode",
     .names_changes = true},
    {.names = "install", .effect = kWrites, .judge = JudgeCopy,
     .valued = "-g -m -o -S -t --group --mode --owner --suffix --target-directory"},
    {.names = "rmdir unlink sponge dos2unix unix2dos", .effect = kWrites, .judge = ChangesEachOperand,
     .names_changes = true},
    {.names = "touch", .effect = kWrites, .judge = ChangesEachOperand,
     .valued = "-d -r -t --date --reference", .names_changes = true},
    {.names = "truncate shred fallocate", .effect = kWrites, .judge = ChangesEachOperand,
     .valued = "-l -r -s --length --reference --size"},
    {.names = "chmod chown chgrp", .effect = kWrites, .judge = JudgeOwnership},
    {.names = "unzip", .effect = kWrites, .valued = "-d -P -x", .reads_with = "-l -p -t -v -Z"},
    {.names = "split", .effect = kWrites, .runs_with = "--filter"},
    {.names = "mkfifo link csplit rename patch zip cpio setfacl setfattr sync kill pkill killall",
     .effect = kWrites},
    {.names = "cc c++ gcc g++ clang clang++ as ld ar ranlib strip objcopy rustc javac ctags "
              "clang-format gofmt rustfmt", .effect = kWrites},

    // Network clients.
    {.names = "curl", .effect = kConnects,
     .valued = "-A -b -d -e -E -F -H -K -m -r -T -u -w -x -X --cookie --data --header --request",
     .outputs = "-o -c -D --output --cookie-jar --dump-header --trace --trace-ascii --stderr "
                "--etag-save --libcurl",
     .writes_with = "-O -K --remote-name --remote-name-all --config --hsts --alt-svc"},
    {.names = "wget", .effect = kConnects, .judge = JudgeTransfer, .valued = "-e -i -P -t -T -U",
     .outputs = "-O -o -a --output-document --output-file --append-output"},
    {.names = "rsync", .effect = kConnects, .judge = JudgeRsync,
     .valued = "-e -f --rsh --exclude --include --filter --exclude-from --files-from"},
    {.names = "ssh scp sftp ftp nc ncat netcat socat telnet aria2c fetch http https gh",
     .effect = kConnects, .judge = JudgeTransfer},
    {.names = "ping dig host nslookup whois traceroute", .effect = kConnects},

    // Toolchains, which run the code of projects and packages. queries.cc has their harmless uses.
    {.names = "dpkg", .reads_with = "-l -L -s -S --list --listfiles --status --search"},
    {.names = "pip pipx uv poetry conda pyenv pytest tox mypy ruff black flake8 pylint npm npx yarn "
              "pnpm corepack deno tsc eslint prettier jest vitest go cargo rustup java jar kotlin "
              "kotlinc scala mvn gradle make cmake ctest ninja meson bazel gem bundle rbenv "
              "composer dotnet docker kubectl terraform"},

    // Dangerous.
    {.names = "sudo sudoedit su doas pkexec run0 runuser gosu su-exec setpriv chroot nsenter setcap "
              "visudo passwd chpasswd useradd userdel usermod adduser deluser groupadd groupdel "
              "gpasswd insmod rmmod modprobe iptables ip6tables nft", .effect = kPrivilege},
    {.names = "mkfs mke2fs mkdosfs mkswap fsck e2fsck resize2fs tune2fs fdisk sfdisk cfdisk gdisk "
              "sgdisk parted wipefs blkdiscard hdparm cryptsetup mdadm losetup pvcreate pvremove "
              "vgremove lvremove swapon swapoff umount diskutil grub-install", .effect = kDisks},
    {.names = "shutdown reboot halt poweroff init telinit kexec", .effect = kPower},
});
// clang-format on

const Program* FindExactly(std::string_view name) {
  static const auto kByName = [] {
    std::unordered_map<std::string_view, const Program*> by_name;
    for (const Program& program : kPrograms) {
      for (const std::string_view each : Split(program.names, ' ')) by_name.emplace(each, &program);
    }
    return by_name;
  }();
  const auto found = kByName.find(name);
  return found == kByName.end() ? nullptr : found->second;
}

}  // namespace

const Program* FindProgram(std::string_view name) {
  if (const Program* program = FindExactly(name)) return program;
  if (name.starts_with("mkfs.") || name.starts_with("fsck.")) return FindExactly(name.substr(0, 4));
  const Program* program = FindExactly(WithoutVersion(name));
  const bool versioned = program != nullptr && (program->effect == kAnything ||
                                                (program->effect == kWrites && !program->judge));
  return versioned ? program : nullptr;
}

}  // namespace paddock::gate
