// Inventories, chests, crafting grids and furnaces. The server replays each click on its own copy.
const KINDS = { chest: "generic_9x3", crafting_table: "crafting", furnace: "furnace" };
const SMELTS = { raw_iron: "iron_ingot", beef: "cooked_beef", sand: "glass" };
const SMELT_TICKS = Number(process.argv[3]);

/** The same for a recipe wherever in the grid it lies. */
function pattern(rows) {
  const used = rows.flatMap((row, y) => row.flatMap((id, x) => (id === null ? [] : [{ x, y, id }])));
  const [left, top] = ["x", "y"].map((axis) => Math.min(...used.map((cell) => cell[axis])));
  return used.map(({ x, y, id }) => `${x - left},${y - top}=${id}`).join(" ");
}
const heap = (ids) =>
  ids
    .filter((id) => id !== null)
    .sort()
    .join("+");

module.exports = (server) => {
  const { registry } = server;
  const Item = require("prismarine-item")(registry);
  const windows = require("prismarine-windows")(registry);
  const stack = (name, count) => (count > 0 ? new Item(registry.itemsByName[name].id, count) : null);
  const less = (item) => item && stack(item.name, item.count - 1);
  const recipes = new Map(
    Object.values(registry.recipes)
      .flat()
      .map(({ inShape, ingredients, result }) => [inShape ? pattern(inShape) : heap(ingredients), result]),
  );
  const ofAnyWood = (rows) => {
    const asOak = (id) => (registry.items[id]?.name.endsWith("_planks") ? registry.itemsByName.oak_planks.id : id);
    const result = recipes.get(pattern(rows.map((row) => row.map(asOak))));
    return result && !registry.items[result.id].name.startsWith("oak") ? result : undefined;
  };
  const stores = new Map();
  server.storeAt = (position) => {
    if (!stores.has(String(position))) stores.set(String(position), { slots: [], fire: 0, cooked: 0 });
    return stores.get(String(position));
  };

  server.on("tick", () => {
    for (const store of stores.values()) {
      const [input, fuel, output] = store.slots;
      if (!store.isFurnace || !SMELTS[input?.name]) continue;
      const before = String(store.slots.map((item) => item?.count));
      if (store.fire <= 0 && /coal$|_planks$|_log$/.test(fuel?.name)) {
        store.fire = SMELT_TICKS * (fuel.name.endsWith("coal") ? 8 : 1.5);
        store.slots[1] = less(fuel);
      }
      if (store.fire-- > 0 && ++store.cooked >= SMELT_TICKS) {
        store.cooked = 0;
        [store.slots[0], store.slots[2]] = [less(input), stack(SMELTS[input.name], (output?.count ?? 0) + 1)];
      }
      if (String(store.slots.map((item) => item?.count)) !== before) store.changed();
    }
  });

  return (player) => {
    const client = player._client;
    const { inventory } = player;
    let [open, opened] = [undefined, 0];
    const set = (window, slot, item) => {
      window.slots[slot] = item ? Object.assign(stack(item.name, item.count), { slot }) : null;
    };
    /** Where each slot of the open window is really kept. */
    const backing = (slot) =>
      slot < open.inventoryStart ? [open.store, slot] : [inventory, slot - open.inventoryStart + 9];
    const load = () => open?.slots.forEach((_, slot) => set(open, slot, backing(slot)[0].slots[backing(slot)[1]]));
    const sendSlot = (window, slot) =>
      client.write("set_slot", {
        windowId: window === open ? open.id : 0,
        stateId: 1,
        slot,
        item: Item.toNotch(window.slots[slot]),
      });
    const sendAll = () => {
      load();
      const { slots, selectedItem } = open ?? inventory;
      const [items, carriedItem] = [slots.map((item) => Item.toNotch(item)), Item.toNotch(selectedItem)];
      client.write("window_items", { windowId: open?.id ?? 0, stateId: 1, items, carriedItem });
    };
    inventory.removeAllListeners("updateSlot");

    player.setSlot = (slot, name, count) => {
      set(inventory, slot, stack(name, count));
      sendSlot(inventory, slot);
    };
    player.held = () => inventory.slots[36 + player.heldItemSlot];
    player.useUpHeld = () => player.setSlot(36 + player.heldItemSlot, player.held().name, player.held().count - 1);
    /** Returns how many did not fit. */
    player.receive = (name, count) => {
      const slots = [...Array(36).keys()].map((index) => (index < 9 ? 36 + index : index));
      const { stackSize } = registry.itemsByName[name];
      for (const slot of [
        ...slots.filter((each) => inventory.slots[each]?.name === name),
        ...slots.filter((each) => !inventory.slots[each]),
      ]) {
        const had = inventory.slots[slot]?.count ?? 0;
        const taken = Math.min(count, stackSize - had);
        if (taken > 0) player.setSlot(slot, name, had + taken);
        count -= taken;
      }
      return count;
    };
    player.isInWindow = () => Boolean(open ?? inventory.selectedItem);
    player.open = (name, position) => {
      const type = `minecraft:${KINDS[name]}`;
      open = windows.createWindow((opened++ % 100) + 1, type, name);
      open.store = name === "crafting_table" ? { slots: [] } : server.storeAt(position);
      Object.assign(open.store, { isFurnace: name === "furnace" });
      open.store.changed = () => {
        load();
        if (open?.store.isFurnace) for (const slot of [0, 1, 2]) sendSlot(open, slot);
      };
      const windowTitle = server._createNetworkEncodedChatComponent(name);
      client.write("open_window", { windowId: open.id, inventoryType: windows.windows[type].type, windowTitle });
      sendAll();
    };

    client.removeAllListeners("window_click");
    client.on("close_window", () => {
      open = undefined;
      sendAll();
    });
    client.on("window_click", (click) => {
      if (click.stateId === -1) return sendAll();
      load();
      const window = open ?? inventory;
      const side = { "minecraft:inventory": 2, "minecraft:crafting": 3 }[window.type] ?? 0;
      const grid = [...Array(side * side).keys()].map((index) => index + 1);
      const crafts = side && click.slot === 0 && window.slots[0];
      const cursor = window.selectedItem && { ...window.selectedItem };
      window.acceptClick({ ...click, item: window.slots[click.slot] ?? null });
      if (click.slot === -999 && cursor) player.throwItem(cursor.name, click.mouseButton ? 1 : cursor.count);
      if (crafts) for (const slot of grid) set(window, slot, less(window.slots[slot]));
      if (side && click.slot >= 0 && click.slot <= grid.length) {
        const ids = grid.map((slot) => window.slots[slot]?.type ?? null);
        const rows = [...Array(side).keys()].map((y) => ids.slice(y * side, (y + 1) * side));
        const result = recipes.get(pattern(rows)) ?? recipes.get(heap(ids)) ?? ofAnyWood(rows);
        set(window, 0, result && new Item(result.id, result.count));
        sendSlot(window, 0);
      }
      open?.slots.forEach((item, slot) => set(...backing(slot), item));
    });
  };
};
