"""The faults, in a seeded order. Some outlast the next few, so that they overlap."""

import itertools
import signal
import time

from chaos.deployment import SESSION_TIMEOUT_SECONDS


class Faults:
    def __init__(self, deployment, brokers, rng, say):
        self.deployment = deployment
        self.brokers = brokers
        self.rng = rng
        self.say = say
        self.frozen = {}  # when each is to wake
        self.scaled = None
        stages = list(deployment.replicas)
        rng.shuffle(stages)
        self.stages = itertools.cycle(stages)

    def inflict(self, count):
        """Twenty faults hold every kind, and kill every stage."""
        deck = [self.kill_stage] * len(self.deployment.replicas)
        deck += [self.kill_ship, self.freeze_stage] * 3 + [self.scale] * 4
        deck += [self.stop_stage, self.kill_broker]
        for process in self.deployment.processes():
            process.await_ready()
        for number in range(count):
            if number % len(deck) == 0:
                self.rng.shuffle(deck)
            self.pass_time(self.rng.uniform(0.2, 1.2))
            self.say(f"{number + 1:4} {deck[number % len(deck)]()}")
        if self.scaled:
            self.scale()
        while self.frozen:
            self.pass_time(0.1)

    def pass_time(self, seconds):
        end = time.monotonic() + seconds
        while (now := time.monotonic()) < end:
            self.deployment.check_alive()
            self.deployment.keep_shipping()
            for process in [p for p, wakes in self.frozen.items() if wakes <= now]:
                process.resume()
                del self.frozen[process]
            time.sleep(0.02)

    def victim(self, stage):
        process = self.rng.choice(self.deployment.replicas[stage])
        if self.frozen.pop(process, None):
            process.resume()
        return process

    def any_stage(self):
        return self.scaled or self.rng.choice(list(self.deployment.replicas))

    def kill_stage(self):
        stage = next(self.stages)
        process = self.victim(stage)
        process.kill()
        process.start()
        return f"SIGKILL {stage}"

    def stop_stage(self):
        stage = self.any_stage()
        process = self.victim(stage)
        assert process.stop() in (0, -signal.SIGTERM), process.log[-3000:]
        process.start()
        return f"SIGTERM {stage}"

    def freeze_stage(self):
        """A stage that is scaled out comes first: its sleeper wakes as a former owner."""
        stage = self.any_stage()
        process = self.victim(stage)
        process.pause()
        self.frozen[process] = time.monotonic() + SESSION_TIMEOUT_SECONDS + 2
        return f"freeze {stage} past its session timeout"

    def kill_ship(self):
        self.deployment.shipper.kill()
        self.deployment.shipper.start()
        return "SIGKILL ship"

    def scale(self):
        if not self.scaled:
            self.scaled = self.any_stage()
            self.deployment.add_replica(self.scaled)
            self.deployment.add_replica(self.scaled)
            return f"scale {self.scaled} to 3"
        stage, self.scaled = self.scaled, None
        for end in "kill", "stop":
            process = self.deployment.replicas[stage].pop()
            if self.frozen.pop(process, None):
                process.resume()
            getattr(process, end)()
        return f"scale {stage} to 1"

    def kill_broker(self):
        pipeline = self.deployment.pipeline
        topic = self.rng.choice(["raw", "findings", "state.decode"])
        leader = self.brokers.leader_of(
            pipeline.prefix + topic, self.rng.randrange(pipeline.partitions)
        )
        leader.kill()
        self.pass_time(self.rng.uniform(0.5, 6) if len(self.brokers.nodes) > 1 else 0.5)
        leader.start()
        leader.await_ready()
        return f"SIGKILL the broker that leads {topic}"
