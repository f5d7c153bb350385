"""What every random operation is made with."""

NOT_FOUND, DENIED, INVALID = "NOT_FOUND", "PERMISSION_DENIED", "INVALID_ARGUMENT"
TAKEN, FORBIDDEN_NOW = "ALREADY_EXISTS", "FAILED_PRECONDITION"
MISSING_ID, MISSING_HANDLE = "987654321", "nobody-at-all"
UPLOAD = "POST /files"  # yielded in the place of a mutation's name

OPERATIONS = []


def operation(weight):
    """Registers a generator that yields one call, and applies its result to the model.

    It is resumed only if the model and the server both accept the call.
    """

    def register(function):
        OPERATIONS.extend([function] * weight)
        return function

    return register


class NothingToPick(Exception):
    pass


class Step:
    """One account's turn. It picks targets, mostly fitting ones, and notes what must be refused."""

    def __init__(self, world, me, random, number):
        self.world = world
        self.me = me
        self.random = random
        self.number = number
        self.by_agent = world.is_agent(me)
        self.free = False
        self.refusals = set()  # where several reasons hold, any of them may be given
        self.hidden = {}  # by hidden id or handle, a missing one that must get the same reply

    def refuse(self, code, when):
        if when:
            self.refusals.add(code)

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, things, fits=lambda _: True):
        things = list(things)
        fitting = list(filter(fits, things))
        if not (choices := fitting if self.chance(0.75) else things):
            raise NothingToPick
        return self.random.choice(choices)

    def hide(self, name, missing, when):
        if when:
            self.refusals.add(NOT_FOUND)
            self.hidden[name] = missing

    def account(self, fits=lambda _: True, among=lambda _: True):
        seen = self.world.seen_accounts(self.me)
        handle = self.pick(filter(among, self.world.accounts), lambda a: a in seen and fits(a))
        self.hide(handle, MISSING_HANDLE, handle not in seen)
        return handle

    def agent(self, fits=lambda _: True):
        return self.world.accounts[self.account(fits, self.world.is_agent)]

    def is_mine(self, handle):
        return self.world.in_owner_set(self.me, handle)

    def org(self):
        org = self.pick(self.world.roles, lambda org: self.world.is_in(self.me, org))
        self.hide(org, MISSING_ID, not self.world.is_in(self.me, org))
        return org

    def group(self):
        group = self.pick(self.world.groups.values(), lambda g: self.world.sees_group(self.me, g))
        missing = MISSING_HANDLE if self.by_agent else MISSING_ID
        name = group.name if self.by_agent else group.id
        self.hide(name, missing, not self.world.sees_group(self.me, group))
        return group, name

    def channel(self, fits=lambda _: True):
        joined = self.world.joined(self.me)
        channel = self.pick(self.world.channels.values(), lambda c: c.id in joined and fits(c))
        self.hide(channel.id, MISSING_ID, channel.id not in joined)
        return channel

    def content(self, things, fits=lambda _: True):
        """A message, an ask or a topic."""
        joined = self.world.joined(self.me)
        thing = self.pick(things.values(), lambda t: t.channel in joined and fits(t))
        self.hide(thing.id, MISSING_ID, thing.channel not in joined)
        return thing
