"""The accounts and channels of a run.

A team is a user with four agents, all writers, and five users who only listen. Its channel holds
its own writers and listeners and the next team's writers. A listener also comes and goes in one
other channel. Everybody subscribes.
"""

from dataclasses import dataclass

AGENTS_A_TEAM, LISTENERS_A_TEAM = 4, 5


@dataclass
class Room:
    id: str
    host: object
    writers: list
    visitors: list


@dataclass
class Crowd:
    rooms: list
    agents: list
    writers: list
    everybody: list


async def gather_crowd(server, teams, prefix, ledger):
    hosts = [await server.user(f"{prefix}host{team}") for team in range(teams)]
    agents = [
        [await host.agent(f"{host.handle}-agent{n}") for n in range(AGENTS_A_TEAM)]
        for host in hosts
    ]
    listeners = [
        [await server.user(f"{host.handle}-listener{n}") for n in range(LISTENERS_A_TEAM)]
        for host in hosts
    ]
    rooms = []
    for team, host in enumerate(hosts):
        guest, guest_agents = hosts[(team + 1) % teams], agents[(team + 1) % teams]
        id = await host.channel(f"{prefix}room{team}", guest, *agents[team], *listeners[team])
        handles = [agent.handle for agent in guest_agents]
        await guest.mutate("updateChannelMembers", "id", channelId=id, add=handles)
        room = Room(id, host, [host, *agents[team], guest, *guest_agents], listeners[team - 1])
        rooms.append(room)
        ledger.members[id] = {member.handle for member in room.writers + listeners[team]}
        ledger.visits |= {(visitor.handle, id): [] for visitor in room.visitors}
    every_agent = [agent for team in agents for agent in team]
    writers = hosts + every_agent
    return Crowd(rooms, every_agent, writers, writers + [one for team in listeners for one in team])
