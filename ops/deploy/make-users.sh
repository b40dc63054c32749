#!/bin/sh
# make-users.sh [--upgrade] [FOLDER]
#
# Write users.acl, Redis's users, and .env, their passwords and PostgreSQL's, into a folder (by default
# this one). --upgrade keeps all of an existing .env, adds the passwords that it lacks, and writes
# users.acl again with today's rights. The old one is kept as users.acl.old.
set -eu
upgrade=false
if [ "${1:-}" = --upgrade ]; then upgrade=true && shift; fi
cd "${1:-$(dirname "$0")}"
if $upgrade; then
  if [ ! -e .env ] || [ ! -e users.acl ]; then
    echo "$PWD lacks a .env or a users.acl to upgrade. To make new ones, leave out --upgrade." >&2
    exit 2
  fi
  [ -e users.acl.old ] || cp users.acl users.acl.old
elif [ -e .env ] || [ -e users.acl ]; then
  echo "$PWD has a .env or a users.acl already. Use --upgrade, or move both away." >&2
  exit 2
fi
(umask 077 && : >>.env)
[ -z "$(tail -c 1 .env)" ] || echo >>.env # an editor may have left the last line open

# password VARIABLE: print its value in .env, which is given a new one if it has none.
password() {
  fresh=$(openssl rand -hex 24)
  grep -q "^$1=" .env || echo "$1=$fresh" >>.env
  sed -n "s/^$1=//p" .env | tail -n 1 | tr -d "\"'\r\n"
}

# user NAME VARIABLE RULE...: the file holds only the password's hash, so anyone may read it.
user() {
  name=$1 hash=$(password "$2" | openssl dgst -sha256 -r | cut -c 1-64)
  shift 2
  echo "user $name on #$hash $*" >>users.acl
}

password DATABASE_PASSWORD >/dev/null

# Nobody can log in as the default user, but it must keep its rights: a restart replays every
# script's writes under its name, and silently drops those that it may not make.
echo 'user default off ~* &* +@all' >users.acl
chmod 644 users.acl

# The API, the workers and the command line. They may add to the log, read it, and trim from it
# what the database holds. They may not delete, rename or expire a stream.
user tower TOWER_PASSWORD \
  '%R~ft:log:* ~ft:index:* ~ft:view:* ~ft:barrier:*' \
  '+@read +@write -@dangerous -function +ping +select +wait' \
  '+role +info +config|get +acl|dryrun +cluster|slots' \
  '(~ft:* +eval +evalsha +xadd +xtrim)'

# RQ, on its own Redis or on the log's.
user queue QUEUE_PASSWORD '~rq:* +@all -@admin -@dangerous -function +info'

# Replication, and Valkey's atomic slot migration, which writes the keys as this user. That needs
# CLUSTER SYNCSLOTS, but Redis 7 would refuse a file that names it, so the rest is taken away.
user replica REPLICA_PASSWORD \
  '~ft:* +@write +@transaction -@dangerous -function +select +psync +replconf +ping' \
  '+cluster -cluster|addslots -cluster|addslotsrange -cluster|bumpepoch -cluster|delslots' \
  '-cluster|delslotsrange -cluster|failover -cluster|flushslots -cluster|forget -cluster|meet' \
  '-cluster|replicate -cluster|reset -cluster|set-config-epoch -cluster|setslot'

user sentinel SENTINEL_PASSWORD '&__sentinel__:hello +ping +info +role +subscribe +publish' \
  '+multi +exec +slaveof +replicaof +failover +config|rewrite +client|setname +client|kill' \
  '+script|kill'

# For people: backups, repairs and moving slots.
user admin ADMIN_PASSWORD '~* &* +@all'
