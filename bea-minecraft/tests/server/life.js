// Dropped items, mobs, wounds, falls, meals, buckets and death.
const { Vec3 } = require("vec3");

const DAMAGE = { wooden_sword: 4, stone_sword: 5, iron_sword: 6, diamond_sword: 7 };
const EAT_MS = 1600;

module.exports = (server) => {
  const { registry } = server;
  const isSolid = (position) => server.at(position).boundingBox === "block";
  const everyone = (name, packet) => server._writeAll(name, packet);
  server.drop = (name, count, position, ticks = 10) => {
    const [init, type] = [server.initEntity, registry.entitiesByName.item.id];
    server.initEntity = (...details) => Object.assign(init(...details), { loot: { name, count, ticks } });
    server.spawnObject(type, server.overworld, position, {}).size = undefined; // it falls by the rule below
    server.initEntity = init;
  };
  Object.assign(registry.mobs, registry.entities); // flying-squid looks for them where old versions kept them
  server.summon = (kind, position, prey) =>
    Object.assign(server.spawnMob(registry.entitiesByName[kind].id, server.overworld, position), {
      prey,
      size: undefined,
    });

  function tickItem(item) {
    const { position, loot } = item;
    if (!isSolid(position.offset(0, -0.01, 0))) {
      item.sendPosition(new Vec3(position.x, Math.max(position.y - 0.5, Math.ceil(position.y) - 1), position.z), false);
    }
    if (loot.ticks-- > 0) return;
    const taker = server.players.find((player) => {
      const { x, y, z } = position.minus(player.position);
      return player.isIn && !player.isInWindow() && Math.abs(x) < 1.425 && Math.abs(z) < 1.425 && y > -0.75 && y < 2.3;
    });
    if (taker) loot.count = taker.receive(loot.name, loot.count);
    if (loot.count) return;
    everyone("collect", { collectedEntityId: item.id, collectorEntityId: taker.id, pickupItemCount: 1 });
    item.destroy();
  }

  function tickMob(mob, tick) {
    const way = mob.prey.position.minus(mob.position);
    if (way.norm() > 1.5) mob.sendPosition(mob.position.plus(new Vec3(way.x, 0, way.z).unit().scaled(0.1)), true);
    else if (tick >= (mob.nextBlow ?? 0)) {
      mob.nextBlow = tick + 20;
      mob.prey.hurt(2, mob);
    }
  }

  server.on("tick", (_, tick) => {
    for (const entity of Object.values(server.entities)) {
      if (entity.loot) tickItem(entity);
      else if (entity.prey) tickMob(entity, tick);
    }
  });

  return (player) => {
    const client = player._client;
    let pitch = 0;
    Object.assign(player, { deaths: 0, yawDegrees: 0, peak: 0 });
    player.throwItem = (name, count) => {
      const yaw = (player.yawDegrees * Math.PI) / 180;
      server.drop(name, count, player.position.offset(-3 * Math.sin(yaw), 1, 3 * Math.cos(yaw)), 40);
    };
    player.hurt = (damage, by) => {
      const cause = by ? by.id + 1 : 0;
      client.write("damage_event", {
        entityId: player.id,
        sourceTypeId: 0,
        sourceCauseId: cause,
        sourceDirectId: cause,
      });
      if (player.health <= damage) {
        player.deaths++;
        const message = server._createNetworkEncodedChatComponent(`${player.username} was slain`);
        client.write("death_combat_event", { playerId: player.id, message });
        for (const item of player.inventory.slots) if (item) player.setSlot(item.slot, item.name, 0);
      }
      player.updateHealth(Math.max(0, player.health - damage));
    };

    client.on("teleport_confirm", () => {
      player.isTeleporting = false;
    });
    function moved({ x, y, z, yaw, pitch: newPitch, flags }) {
      if (yaw !== undefined) [player.yawDegrees, pitch] = [yaw, newPitch];
      if (y === undefined || player.isTeleporting) return;
      const isWet = server.at(new Vec3(x, y, z)).name === "water";
      if (flags.onGround && !isWet && player.peak - y > 3.5) player.hurt(Math.floor(player.peak - y - 3));
      player.peak = flags.onGround || isWet ? y : Math.max(player.peak, y);
      player.position = new Vec3(x, y, z);
      if (player.position.xzDistanceTo(player.lastPositionChunkUpdated) > 16) player.worldSendRestOfChunks();
      if (player.position.distanceTo(player.lastPositionPlayersUpdated) > 2) player.updateAndSpawn();
    }
    for (const name of ["position", "position_look", "look"]) client.removeAllListeners(name).on(name, moved);

    client.removeAllListeners("use_entity").on("use_entity", ({ target, mouse }) => {
      const victim = server.entities[target];
      if (mouse !== 1 || !victim || victim.position.distanceTo(player.position) > 4) return;
      const damage = DAMAGE[player.held()?.name] ?? 1;
      if (victim.type === "player") victim.hurt(damage, player);
      else victim.health -= damage;
      if (victim.health > 0) return;
      everyone("entity_status", { entityId: target, entityStatus: 3 });
      if (victim.name === "cow") server.drop("beef", 2, victim.position);
      if (victim.type !== "player") victim.destroy();
    });

    client.removeAllListeners("use_item").on("use_item", () => {
      const { name } = player.held() ?? {};
      const slot = 36 + player.heldItemSlot;
      if (registry.foodsByName[name]) {
        setTimeout(() => {
          if (player.held()?.name !== name) return;
          player.useUpHeld();
          player.updateFood(Math.min(20, player.food + registry.foodsByName[name].foodPoints));
        }, EAT_MS);
      } else if (name?.endsWith("bucket") && pitch > 85) {
        const spot = player.position.floored();
        while (!isSolid(spot.offset(0, -1, 0)) && spot.y > 0) spot.y--;
        const pours = name === "water_bucket";
        if (player.position.y + 1.62 - spot.y > 4.5 || pours === (server.at(spot).name === "water")) return;
        server.put(spot, pours ? "water" : "air");
        player.setSlot(slot, pours ? "bucket" : "water_bucket", 1);
      }
    });

    client.removeAllListeners("client_command").on("client_command", () => {
      if (player.health > 0) return;
      client.write("respawn", {
        worldState: { ...registry.loginPacket.worldState, gamemode: "survival" },
        copyMetadata: 0,
      });
      Object.assign(player, { peak: 0, isTeleporting: true });
      player.sendSelfPosition(player.spawnPoint);
      player.updateHealth(20);
    });
  };
};
