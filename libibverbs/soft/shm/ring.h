/* The two ends of a shm_ring. The caller serializes each of: sending, collecting, receiving. */
#ifndef SOFT_SHM_RING_H
#define SOFT_SHM_RING_H

#include "soft/shm/shm_layout.h"

/* The requester's private record of a packet in the ring. */
struct inflight_packet {
	uint8_t *payload;
	uint32_t data_end;   /* ring_sender.data_allocated after this packet */
	uint32_t qp_num;     /* 0 if no QP waits for the response */
	uint32_t generation; /* of the send queue */
	uint32_t offset;
	uint16_t payload_size;
	bool is_last; /* in its message */
};

struct ring_sender {
	struct shm_ring *shm;
	_Atomic uint32_t sent_count, collected_count;
	/* Running totals of bytes in shm->data, including those skipped at its end. */
	_Atomic uint32_t data_allocated, data_freed;
	uint32_t data_offset; /* of the next allocation */
	struct inflight_packet packets[RING_PACKET_COUNT];
};

struct ring_receiver {
	struct shm_ring *shm;
	_Atomic uint32_t acked_count;
};

static inline bool is_inline_payload(uint32_t payload_size)
{
	return payload_size <= sizeof(((struct packet *)nullptr)->inline_payload);
}

static inline uint32_t ring_count_inflight(const struct ring_sender *ring)
{
	uint32_t collected_count = LOAD(ring->collected_count);

	return LOAD(ring->sent_count) - collected_count;
}

/* Returns whether a packet of any size fits. Needs no lock. */
static inline bool ring_has_space(const struct ring_sender *ring)
{
	uint32_t data_freed = LOAD(ring->data_freed);

	return ring_count_inflight(ring) < RING_PACKET_COUNT &&
	       LOAD(ring->data_allocated) - data_freed <= RING_DATA_SIZE - 2 * MAX_PACKET_PAYLOAD;
}

/* Returns the record of the next packet, with `payload` set, or NULL if the ring is full. */
static inline struct inflight_packet *ring_reserve_packet(struct ring_sender *ring,
							  uint32_t payload_size)
{
	uint32_t index = LOAD(ring->sent_count) % RING_PACKET_COUNT, offset = ring->data_offset;
	struct inflight_packet *packet = &ring->packets[index];

	if (ring_count_inflight(ring) >= RING_PACKET_COUNT)
		return nullptr;
	packet->payload_size = payload_size;
	packet->data_end = LOAD(ring->data_allocated);
	if (is_inline_payload(payload_size)) {
		packet->payload = ring->shm->packets[index].inline_payload;
		return packet;
	}
	if (offset + payload_size > RING_DATA_SIZE) {
		packet->data_end += RING_DATA_SIZE - offset;
		offset = 0;
	}
	packet->payload = ring->shm->data + offset;
	packet->data_end += roundup(payload_size, CACHE_LINE_SIZE);
	return packet->data_end - LOAD(ring->data_freed) <= RING_DATA_SIZE ? packet : nullptr;
}

/* Publishes the reserved packet, whose payload and `offset` the caller has filled in. */
static inline void ring_send_packet(struct ring_sender *ring, const struct packet_header *header)
{
	uint32_t position = LOAD(ring->sent_count);
	const struct inflight_packet *record = &ring->packets[position % RING_PACKET_COUNT];
	struct packet *packet = &ring->shm->packets[position % RING_PACKET_COUNT];

	packet->header = *header;
	packet->header.offset = record->offset;
	packet->header.payload_size = record->payload_size;
	if (!is_inline_payload(record->payload_size)) {
		uint32_t offset = record->payload - ring->shm->data;

		packet->header.payload_line = offset / CACHE_LINE_SIZE;
		ring->data_offset = offset + roundup(record->payload_size, CACHE_LINE_SIZE);
		STORE(ring->data_allocated, record->data_end);
	}
	STORE(ring->sent_count, position + 1);
	STORE(packet->sequence, position + 1);
}

/* Returns the number of packets that are acknowledged and not yet collected. Needs no lock. */
static inline uint32_t ring_count_acked(const struct ring_sender *ring)
{
	uint32_t collected_count = LOAD(ring->collected_count), acked_count;

	if (LOAD(ring->sent_count) == collected_count)
		return 0;
	acked_count = LOAD(ring->shm->acked_count) - collected_count;
	return acked_count <= LOAD(ring->sent_count) - collected_count ? acked_count : 0;
}

/* Overlaps the cache misses on the responses of the `count` oldest packets, except the first. */
static inline void ring_prefetch_responses(const struct ring_sender *ring, uint32_t count)
{
	for (uint32_t i = 1; i < count; i++)
		__builtin_prefetch(
			ring->packets[(LOAD(ring->collected_count) + i) % RING_PACKET_COUNT]
				.payload);
}

/* Returns the oldest packet, which stays valid until ring_free_oldest(). */
static inline const struct inflight_packet *ring_peek_oldest(struct ring_sender *ring,
							     enum ack_syndrome *syndrome)
{
	uint32_t index = LOAD(ring->collected_count) % RING_PACKET_COUNT;

	*syndrome = LOAD(ring->shm->syndromes[index]);
	if (unlikely(*syndrome))
		STORE(ring->shm->syndromes[index], SYNDROME_ACK);
	return &ring->packets[index];
}

static inline void ring_free_oldest(struct ring_sender *ring)
{
	uint32_t position = LOAD(ring->collected_count);

	STORE(ring->data_freed, ring->packets[position % RING_PACKET_COUNT].data_end);
	STORE(ring->collected_count, position + 1);
}

/* Returns the next packet, or NULL if none has arrived. Needs no lock. */
static inline struct packet *ring_find_packet(const struct ring_receiver *ring)
{
	uint32_t position = LOAD(ring->acked_count);
	struct packet *packet = &ring->shm->packets[position % RING_PACKET_COUNT];

	return LOAD(packet->sequence) == position + 1 ? packet : nullptr;
}

/* Copies the next packet's header and returns its payload, or NULL if none has arrived. */
static inline uint8_t *ring_receive_packet(const struct ring_receiver *ring,
					   struct packet_header *header)
{
	struct packet *packet = ring_find_packet(ring);

	if (!packet)
		return nullptr;
	*header = packet->header;
	/* The compiler must not reload a field from memory that the sender can change. */
	atomic_signal_fence(memory_order_seq_cst);
	if (is_inline_payload(header->payload_size))
		return packet->inline_payload;
	static_assert(RING_DATA_SIZE >= UINT16_MAX, "any payload_size fits");
	return ring->shm->data +
	       MIN(header->payload_line * CACHE_LINE_SIZE, RING_DATA_SIZE - header->payload_size);
}

/* The requester sees this after ring_publish_acks(). */
static inline void ring_acknowledge_packet(struct ring_receiver *ring, enum ack_syndrome syndrome)
{
	uint32_t position = LOAD(ring->acked_count);

	if (unlikely(syndrome))
		STORE(ring->shm->syndromes[position % RING_PACKET_COUNT], syndrome);
	STORE(ring->acked_count, position + 1);
}

static inline void ring_publish_acks(const struct ring_receiver *ring)
{
	STORE(ring->shm->acked_count, LOAD(ring->acked_count));
}

#endif
