// Where flying-squid's packets differ from a vanilla server's, and chat as vanilla sends it.
const nbt = require("prismarine-nbt");

const CHAT = 0;
const WHISPER = 2;

module.exports = (server) => {
  const { registry } = server;
  const Item = require("prismarine-item")(registry);
  const listing = (players) => ({
    action: { add_player: true },
    data: players.map(({ uuid, username }) => ({ uuid, player: { name: username, properties: [] } })),
  });
  server._sendPlayerList = server._sendPlayerEventNewJoin = server.broadcast = () => {};
  server._sendPlayerEventLeave = ({ uuid }) => server._writeAll("player_remove", { players: [uuid] });

  return (player) => {
    const client = player._client;
    const write = client.write.bind(client);
    Object.assign(player, { said: [], commands: [] });
    client.write = (name, packet) => {
      const entity = name === "spawn_entity" && server.entities[packet.entityId];
      if (name === "entity_metadata" || (name === "player_info" && !packet.action.add_player)) return;
      if (name === "entity_teleport") Object.assign(packet, { dx: 0, dy: 0, dz: 0, flags: {} });
      if (entity?.type === "player") packet = { ...packet, type: registry.entitiesByName.player.id };
      if (name === "login") packet.worldState = { ...packet.worldState, gamemode: "survival" };
      write(name, packet);
      if (name === "login") server._writeAll("player_info", listing(server.players));
      if (entity?.loot) {
        const value = Item.toNotch(new Item(registry.itemsByName[entity.loot.name].id, entity.loot.count));
        write("entity_metadata", { entityId: entity.id, metadata: [{ key: 8, type: "item_stack", value }] });
      }
    };
    player.waitPlayerLogin = () => new Promise(() => {}); // after it, flying-squid would send her back to the start
    player.on("spawned", () => {
      player.worldSendRestOfChunks();
      player.isIn = true;
    });

    player.tell = (plainMessage, only) => {
      const packet = {
        ...{ senderUuid: player.uuid, plainMessage, index: 0, timestamp: BigInt(Date.now()), salt: 0n, filterType: 0 },
        ...{
          previousMessages: [],
          type: { chatType: only ? WHISPER : CHAT },
          networkName: nbt.string(player.username),
        },
      };
      const near = server.players.filter(({ position }) => position.distanceTo(player.position) < 100);
      for (const listener of only ? [only] : near) listener._client.write("player_chat", packet);
    };
    client.removeAllListeners("chat_message").removeAllListeners("chat_command");
    client.on("chat_command", ({ command }) => player.commands.push(command));
    client.on("chat_message", ({ message }) => {
      if (message.length > 256 || /[\p{Cc}§]/u.test(message)) return player.kick("Illegal characters in chat");
      player.said.push(message);
      player.tell(message);
    });
  };
};
