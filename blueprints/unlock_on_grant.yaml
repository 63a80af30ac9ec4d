blueprint:
  name: "doorward: unlock on a grant"
  description: >-
    Unlocks a lock when doorward lets someone in. It needs smart_lock = true under [mqtt] in doorward.toml.
    A grant that is late or has been seen before opens nothing, so both machines need the right time.
  domain: automation
  homeassistant:
    min_version: "2024.10.0"
  input:
    grant:
      name: Grant
      description: The door's Grant event.
      selector:
        entity:
          filter:
            - domain: event
              integration: mqtt
    lock:
      name: Lock
      description: The lock to open. It should lock again by itself.
      selector:
        entity:
          filter:
            - domain: lock

# Never queued: a grant that waited behind a slow lock would open the door late.
mode: single
max_exceeded: silent

triggers:
  - trigger: state
    entity_id: !input grant
    # An entity that comes back shows its last event again.
    not_from: unavailable
    not_to: [unavailable, unknown]

conditions:
  - alias: It is a grant, and not a decision or a restored state
    condition: template
    value_template: >-
      {{ trigger.from_state is not none and trigger.to_state is not none
         and trigger.to_state.attributes.get('event_type') == 'grant' }}
  - alias: It is newer than the last grant that arrived, and than the last unlocking
    condition: template
    value_template: >-
      {% set issued = trigger.to_state.attributes.get('issued') | float(0) %}
      {{ issued > trigger.from_state.attributes.get('issued') | float(0)
         and issued > as_timestamp(this.attributes.get('last_triggered'), 0) }}
  - alias: It has not expired, and the door's clock is at most 2 s ahead
    condition: template
    value_template: >-
      {% set grant = trigger.to_state.attributes %}
      {{ grant.get('issued') | float(0) - 2 <= as_timestamp(now()) <= grant.get('expires') | float(0) }}

actions:
  - action: lock.unlock
    target:
      entity_id: !input lock
